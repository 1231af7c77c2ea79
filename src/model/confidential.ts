import { isRecord } from '../formats/fields.ts';
import type { Confidential } from '../messages/hide-values.ts';
import { Annotation } from './names.ts';
import type { KubeObject } from './object.ts';
import { metadataSchema } from './schema.ts';

const PUBLIC_IN_SECRET = new Set(['apiVersion', 'kind', 'metadata', 'type', 'immutable']);
const METADATA_FIELDS = new Set([...Object.keys(metadataSchema.shape), 'selfLink']);
/** Paths that hold an object's identity or a controller's bookkeeping. */
const BOOKKEEPING =
  /^(?:apiVersion|kind|status|metadata\/(?:name|generateName|namespace|uid|resourceVersion|\w+Timestamp|finalizers|managedFields|ownerReferences|annotations\/(?:argocd\.argoproj|(?:\w+\.)?tiphys)\.io\/.*))$/;
/** Paths that name a container, a volume or another object. */
const REFERENCE =
  /(?:\/\d+|Ref|\/(?:secret|configMap|service))\/name$|\/(?:serviceAccount|claim|secret|service|\w+Class)Name$/;
/** Paths that hold an API enum value. These are public, because the API's error messages list them. */
const CONSTANT =
  /(?:\/(?:type|protocol|operator|effect|kind|scheme|scope|apiVersion|apiGroup)|[a-z](?:Policy|Type|Modes?|Affinity))(?:\/\d+)?$/;
const FREE_FORM = /^(?:data|binaryData|metadata)\/|\/values(?:Object)?\//;
/** Smaller numbers are assumed to be ports or counts, and are not hidden. */
const SMALLEST_PRIVATE_NUMBER = 100_000;

/**
 * Whether an object is a Secret, even with a mistyped `kind` or `apiVersion`: its data is just as sensitive.
 */
export function isMeantAsSecret(object: unknown): boolean {
  if (!isRecord(object)) return false;
  return /^secrets?$/i.test(String(object['kind'])) && !String(object['apiVersion']).includes('.');
}

/**
 * A Secret with each of its values replaced. That is every field but the few that are known to be public, so a
 * mistyped `stringdata`, or a `data` that is indented under `metadata`, is covered too.
 */
export function mapSecretValues(
  secret: KubeObject,
  sensitiveAnnotations: readonly string[],
  replace: (value: unknown, path: readonly string[]) => unknown,
): KubeObject {
  const mapFields = (
    fields: object,
    change: (value: unknown, key: string) => unknown,
  ): Record<string, unknown> =>
    Object.fromEntries(Object.entries(fields).map(([key, value]) => [key, change(value, key)]));
  const replaceAll = (field: unknown, ...path: string[]): unknown => {
    if (field === undefined || field === null) return field;
    return isRecord(field)
      ? mapFields(field, (value, key) => replace(value, [...path, key]))
      : replace(field, path);
  };
  const sensitive = [Annotation.lastApplied, ...sensitiveAnnotations];
  const metadata = mapFields(secret.metadata, (field, name) => {
    if (name !== 'annotations' || !isRecord(field))
      return METADATA_FIELDS.has(name) ? field : replaceAll(field, 'metadata', name);
    return mapFields(field, (value, key) =>
      sensitive.includes(key) ? replace(value, ['metadata', name, key]) : value,
    );
  });
  const body = mapFields(secret, (field, name) =>
    PUBLIC_IN_SECRET.has(name) ? field : replaceAll(field, name),
  );
  return { ...body, metadata } as unknown as KubeObject;
}

/**
 * Collects the values that error messages about these objects or patches must not reveal. Keys and names are
 * public.
 */
export function confidentialIn(
  objects: readonly unknown[],
  isSecret: (object: unknown) => boolean = isMeantAsSecret,
): Required<Confidential> {
  const found = { secrets: [] as string[], values: [] as string[], names: [] as string[] };
  function visit(value: unknown, path: string, inSecret: boolean): void {
    if (path === 'metadata/name' || path === 'metadata/namespace') found.names.push(String(value));
    if (BOOKKEEPING.test(path) || value === null || value === undefined || typeof value === 'boolean') return;
    if (typeof value === 'object') {
      if (!Array.isArray(value)) for (const key of Object.keys(value)) found.names.push(key);
      for (const [key, item] of Object.entries(value)) visit(item, path ? `${path}/${key}` : key, inSecret);
      return;
    }
    const text = typeof value === 'string' ? value : (value as number | bigint).toString();
    if (inSecret && !/^(?:type$|metadata\/(?:labels|annotations)\/)/.test(path)) {
      found.secrets.push(text);
      if (path.startsWith('data/')) found.secrets.push(Buffer.from(text, 'base64').toString());
    } else if (typeof value === 'string' || Number(value) >= SMALLEST_PRIVATE_NUMBER) {
      const isPublic = !FREE_FORM.test(path) && (REFERENCE.test(path) || CONSTANT.test(`/${path}`));
      if (!isPublic) found.values.push(text);
    }
  }
  for (const object of objects) visit(object, '', isSecret(object));
  return found;
}
