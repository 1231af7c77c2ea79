import type { z } from 'zod';
import { type Application, applicationSchema } from '../model/application.ts';
import type { ApplicationSet } from '../model/applicationset.ts';
import { ARGO_API_VERSION, ARGO_GROUP, OBJECT_NAME } from '../model/names.ts';
import { nearest } from '../messages/nearest.ts';
import type { KubeObject } from '../model/object.ts';
import { fieldAt } from '../formats/fields.ts';
import { type Project, projectSchema } from '../model/project.ts';
import { withoutNulls } from '../formats/without-nulls.ts';
import type { FieldPath } from '../yaml/expand.ts';
import { schemaProblems, unknownFields } from '../model/field-problems.ts';
import type { Found } from './files.ts';
import type { Defined, Problem } from './problem.ts';

/** The objects in files that the controller would find in its cluster. */
export interface Inventory {
  readonly applications: Defined<Application>[];
  readonly sets: Defined<ApplicationSet>[];
  readonly projects: Defined<Project>[];
  /** All other named objects, mainly Secrets and ConfigMaps. */
  readonly others: Defined<KubeObject>[];
  /** The errors of the objects that were rejected. */
  readonly problems: Problem[];
  /** Warnings about fields that the API server would drop. */
  readonly unknownFields: Problem[];
}

const KINDS = ['Application', 'ApplicationSet', 'AppProject'];
/** The API server keeps nulls inside these fields. */
const FREE_FORM = ['valuesObject', 'elements', 'input'];

/** Validates Argo CD's resources as the API server would. One without a namespace gets the controller's. */
export async function takeInventory(found: readonly Found[], namespace: string): Promise<Inventory> {
  const inventory: Inventory = {
    applications: [],
    sets: [],
    projects: [],
    others: [],
    problems: [],
    unknownFields: [],
  };

  function add<T extends KubeObject>(list: Defined<T>[], schema: z.ZodType<T>, item: Found): void {
    const { status: _, ...given } = item.value;
    const clean = withoutNulls(given, FREE_FORM);
    const parsed = schema.safeParse(clean);
    for (const { path, message } of unknownFields(schema, clean))
      inventory.unknownFields.push({
        ...faultIn(item, message, path),
        severity: 'warning',
        failsValidation: true,
      });
    if (parsed.success && !OBJECT_NAME.test(parsed.data.metadata.name)) {
      const rule = 'metadata.name takes 1 to 253 lower-case letters, digits, "-" and "."';
      inventory.problems.push(faultIn(item, rule, ['metadata', 'name']));
    } else if (parsed.success) {
      const metadata = { ...parsed.data.metadata, namespace: parsed.data.metadata.namespace || namespace };
      list.push({ origin: item.origin, object: { ...parsed.data, metadata } });
    } else {
      for (const { path, message } of schemaProblems(parsed.error, clean))
        inventory.problems.push(faultIn(item, message, path));
    }
  }

  for (const item of found) {
    const { value, origin } = item;
    const kind = value['apiVersion'] === ARGO_API_VERSION ? value['kind'] : undefined;
    const typo = typoInType(item);
    if (typo !== undefined) inventory.problems.push(typo);
    else if (kind === 'Application') add(inventory.applications, applicationSchema, item);
    else if (kind === 'AppProject')
      add(inventory.projects, projectSchema, { origin, value: { ...value, spec: value['spec'] ?? {} } });
    else if (kind === 'ApplicationSet')
      add(inventory.sets, (await import('../model/applicationset.ts')).applicationSetSchema, item);
    else if (isNamedObject(value)) inventory.others.push({ object: value, origin });
  }
  return inventory;
}

function isNamedObject(value: Found['value']): value is KubeObject {
  const parts = [value['apiVersion'], value['kind'], fieldAt(value, 'metadata', 'name')];
  return parts.every((part) => typeof part === 'string');
}

function faultIn({ value, origin }: Found, message: string, path?: FieldPath): Problem {
  const [kind, name] = [value['kind'], fieldAt(value, 'metadata', 'name')];
  const where = origin.locate(path);
  return typeof kind === 'string' && typeof name === 'string'
    ? { severity: 'error', where, message: `${kind} ${name}: ${message}`, name }
    : { severity: 'error', where, message };
}

/**
 * Reports a typo in `apiVersion` or `kind`, which would otherwise hide an app. An `Application` kind of an
 * unrelated API group is not an error.
 */
function typoInType(item: Found): Problem | undefined {
  const { apiVersion, kind } = item.value;
  if (apiVersion === ARGO_API_VERSION) {
    if (typeof kind !== 'string') return faultIn(item, 'kind is missing');
    const meant = KINDS.includes(kind) ? undefined : nearest(kind.normalize('NFKC'), KINDS);
    return meant === undefined
      ? undefined
      : faultIn(item, `unknown kind (did you mean "${meant}"?)`, ['kind']);
  }
  if (typeof kind !== 'string' || !KINDS.includes(kind)) return undefined;
  const isOurs =
    typeof apiVersion === 'string'
      ? nearest(apiVersion.split('/')[0] ?? '', [ARGO_GROUP]) !== undefined
      : 'spec' in item.value && 'metadata' in item.value;
  return isOurs ? faultIn(item, `apiVersion must be ${ARGO_API_VERSION}`, ['apiVersion']) : undefined;
}
