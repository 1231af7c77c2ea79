import { readFileSync, statSync } from 'node:fs';
import type { HealthJudge } from '../engine/health/judge.ts';
import { declaresConditions } from '../engine/health/rules/answer-time.ts';
import { isRecord, textAt } from '../formats/fields.ts';
import { InputError, messageOf } from '../messages/errors.ts';
import type { HealthStatus } from '../model/application.ts';
import { typeName } from '../model/field-problems.ts';
import { type KubeObject, versionedKeyOf } from '../model/object.ts';
import { decodeText, readDocuments, SIZE_LIMIT } from '../yaml/read.ts';
import type { Config } from './config/config.ts';
import { STDIN } from './files.ts';

/** An item of `tiphys health -o json`. */
export interface HealthReport {
  readonly apiVersion: string;
  readonly kind: string;
  readonly namespace: string;
  readonly name: string;
  readonly status: HealthStatus | null;
  readonly message: string;
  readonly rule: string | null;
}

/** Names are optional here, since an object written to test a health script needs none. */
function objectsIn(value: unknown, place: string): KubeObject[] {
  const itemsIn = (items: readonly unknown[]): KubeObject[] =>
    items.flatMap((item, index) => objectsIn(item, `${place}: item ${index + 1}`));
  if (Array.isArray(value)) return itemsIn(value);
  if (!isRecord(value))
    throw new InputError(`${place}: expected a Kubernetes object, got ${typeName(value)}`);
  const [apiVersion, kind] = [textAt(value, 'apiVersion'), textAt(value, 'kind')];
  if (kind.endsWith('List') && Array.isArray(value['items'])) return itemsIn(value['items']);
  if (apiVersion === '' || kind === '')
    throw new InputError(`${place}: ${kind === '' ? 'kind' : 'apiVersion'} is missing, or is not a string`);
  const metadata = value['metadata'] ?? {};
  if (!isRecord(metadata))
    throw new InputError(`${place}: metadata must be a map, got ${typeName(metadata)}`);
  return [{ ...value, apiVersion, kind, metadata: { ...metadata, name: textAt(metadata, 'name') } }];
}

function readBytes(path: string): Buffer {
  if (path === STDIN) return readFileSync(0);
  const file = statSync(path);
  if (file.isDirectory()) throw new InputError(`${path}: is a folder; name its files instead`);
  if (file.size > SIZE_LIMIT) throw new InputError(`${path}: larger than ${SIZE_LIMIT / 2 ** 20} MiB`);
  try {
    return readFileSync(path);
  } catch (error) {
    throw new InputError(`${path}: cannot be read: ${messageOf(error)}`);
  }
}

/** The objects of a file, or of standard input, with Lists flattened. */
export function readObjectsToJudge(path: string): KubeObject[] {
  const name = path === STDIN ? 'stdin' : path;
  const documents = readDocuments(decodeText(readBytes(path)), name);
  if (documents.length === 0) throw new InputError(`${name}: holds no object`);
  return documents.flatMap(({ value, line }) => objectsIn(value, `${name}:${line}`));
}

/** Assesses each object's health. CRDs among the objects or in `--config` are used in place of a cluster's. */
export async function reportHealth(
  judge: HealthJudge,
  objects: readonly KubeObject[],
  config: Config,
): Promise<HealthReport[]> {
  const definitions = [...objects, ...config.found.map(({ value }) => value)].filter(
    (each) => each['kind'] === 'CustomResourceDefinition',
  );
  const reports: HealthReport[] = [];
  for (const object of objects) {
    const { group, version, kind, name } = versionedKeyOf(object);
    const defines = (each: unknown): boolean =>
      textAt(each, 'spec', 'group') === group && textAt(each, 'spec', 'names', 'kind') === kind;
    const { health, rule = null } = await judge.judge(object, config.settings, {
      expectsConditions: () => declaresConditions(definitions.find(defines), version),
    });
    const { status = null, message = '' } = health ?? {};
    const namespace = textAt(object, 'metadata', 'namespace');
    reports.push({ apiVersion: object.apiVersion, kind, namespace, name, status, message, rule });
  }
  return reports;
}
