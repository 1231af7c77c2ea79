import type { ErrorObject } from 'ajv';
import { z } from 'zod';
import { isRecord } from '../../../formats/fields.ts';
import { didYouMean } from '../../../messages/nearest.ts';
import type { FieldProblem } from '../../../model/field-problems.ts';
import { type KubeObject, splitApiVersion } from '../../../model/object.ts';
import type { FieldPath } from '../../../yaml/expand.ts';
import { isBuiltInGroup } from '../../scopes.ts';
import { complaintsOf, follow, unknownField } from './complaints.ts';

/** The minor version of Kubernetes that `kubernetes-models` describes. */
export const SCHEMA_VERSION = 33;

interface Model {
  readonly kind?: string;
  readonly prototype: { validate(this: unknown): void };
}

export interface Findings {
  readonly faults: readonly FieldProblem[];
  readonly unknown: readonly FieldProblem[];
}

/** Fields that the OpenAPI schema marks as required, but that the API server defaults or does not enforce. */
const NOT_REQUIRED =
  /^(?:roleRef\.apiGroup|spec\.serviceName|spec\.podSelector)$|\.status\.|\.(?:httpHeaders|sysctls)\.\d+\.value$/;

/** Valid fields that the package lacks: one that its generator mistakes for a comment, and those added in 1.34. */
const LEFT_OUT =
  /^PriorityClass\.description$|\.(?:spec\.hostnameOverride|valueFrom\.fileKeyRef|\w*[cC]ontainers\.\d+\.restartPolicyRules|sources\.\d+\.podCertificate)$/;

async function load(path: string): Promise<Record<string, Model> | undefined> {
  // The package is not bundled, so that only the files for the kinds in use are loaded.
  const specifier = `kubernetes-models/${path}`;
  return (import(specifier) as Promise<Record<string, Model>>).catch((error: NodeJS.ErrnoException) => {
    if (error.code === 'ERR_MODULE_NOT_FOUND' || error.code === 'ERR_PACKAGE_PATH_NOT_EXPORTED')
      return undefined;
    throw error;
  });
}

/**
 * Wraps a value in proxies that record which fields are read. The package's compiled validators accept unknown
 * fields, but they read every field that they know, so this reveals the schema.
 */
function watched(value: unknown, path: FieldPath, asked: Map<FieldPath, [object, Set<string>]>): unknown {
  if (Array.isArray(value)) return value.map((item, index) => watched(item, [...path, index], asked));
  if (!isRecord(value)) return value;
  const names = new Set<string>();
  const entries = Object.entries(value).map(([key, item]) => [key, watched(item, [...path, key], asked)]);
  const copy = Object.fromEntries(entries) as Record<string, unknown>;
  asked.set(path, [copy, names]);
  return new Proxy(copy, {
    get(target, key) {
      if (typeof key === 'string') names.add(key);
      return Reflect.get(target, key) as unknown;
    },
  });
}

/**
 * Cases where the API server is more lenient than its schemas: an empty string means "not set", and base64 may
 * have line breaks.
 */
function isTolerated({ keyword, params }: ErrorObject, { path, value }: ReturnType<typeof follow>): boolean {
  if (keyword === 'required') return NOT_REQUIRED.test([...path, params['missingProperty']].join('.'));
  if (value === undefined || (keyword === 'enum' && value === '')) return true;
  return (
    params['format'] === 'byte' &&
    typeof value === 'string' &&
    z.base64().safeParse(value.replaceAll(/[\r\n]/g, '')).success
  );
}

function check(model: Model, object: KubeObject): Findings {
  const asked = new Map<FieldPath, [object, Set<string>]>();
  let errors: ErrorObject[] = [];
  try {
    model.prototype.validate.call(watched(object, [], asked));
  } catch (error) {
    errors = (error as { errors?: ErrorObject[] }).errors ?? [];
    if (errors.length === 0) throw error;
  }
  const given = errors.filter((error) => !isTolerated(error, follow(object, error.instancePath)));
  return {
    faults: complaintsOf(given, object),
    // If the validator read no field of a map, the map is free-form.
    unknown: [...asked].flatMap(([path, [map, names]]) =>
      Object.keys(map)
        .filter(
          (key) => names.size > 0 && !names.has(key) && !LEFT_OUT.test([object.kind, ...path, key].join('.')),
        )
        .map((key) => unknownField([...path, key], names)),
    ),
  };
}

/** Undefined for a kind that is not built in, or is newer than the schemas. `object` must contain no nulls. */
export async function checkBuiltIn(object: KubeObject): Promise<Findings | undefined> {
  const { apiVersion, kind } = object;
  const { group, version } = splitApiVersion(apiVersion);
  if (!isBuiltInGroup(group) || !/^v\d\w*$/.test(version) || !/^\w+$/.test(kind)) return undefined;
  const model = (await load(`${apiVersion}/${kind}`))?.[kind];
  if (model?.kind === kind) return check(model, object);
  const kinds = Object.values((await load(apiVersion)) ?? {}).flatMap((each) => each.kind ?? []);
  const hint = didYouMean(kind, kinds);
  // The core group gets no new kinds, so an unknown kind there has most likely lost its group from `apiVersion`.
  if (hint === '' && group !== '') return undefined;
  return { faults: [{ path: ['kind'], message: `${apiVersion} has no such kind${hint}` }], unknown: [] };
}
