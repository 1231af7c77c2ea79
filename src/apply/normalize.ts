import { Annotation } from '../model/names.ts';
import type { KubeObject } from '../model/object.ts';
import { isRecord } from '../formats/fields.ts';
import { omit } from './difference.ts';

/** Set by the API server, and found in manifests that were exported from a cluster. */
const SERVER_METADATA = [
  'uid',
  'resourceVersion',
  'generation',
  'creationTimestamp',
  'managedFields',
  'selfLink',
];

export function isSecret({ apiVersion, kind }: KubeObject): boolean {
  return kind === 'Secret' && apiVersion === 'v1';
}

/**
 * Converts `stringData` to `data`. The API server does not store `stringData`, so a patch could not remove its keys.
 */
function withDataOnly(secret: KubeObject): KubeObject {
  const { data, stringData } = secret;
  if (!isRecord(stringData)) return secret;
  const entries = Object.entries(stringData);
  // Leave a value that is not a string as it is, so that the API server rejects it.
  if (entries.some(([, value]) => value !== null && typeof value !== 'string')) return secret;
  const encoded = entries.map(([key, value]) => [
    key,
    typeof value === 'string' ? Buffer.from(value).toString('base64') : null,
  ]);
  return {
    ...omit(secret, 'stringData'),
    data: { ...(isRecord(data) ? data : {}), ...Object.fromEntries(encoded) },
  };
}

/** An object without server-set metadata and the last-applied annotation, and with `stringData` as `data`. */
export function normalized(object: KubeObject): KubeObject {
  const annotations = omit(object.metadata.annotations ?? {}, Annotation.lastApplied);
  const metadata = { ...omit(object.metadata, ...SERVER_METADATA), annotations };
  return { ...(isSecret(object) ? withDataOnly(object) : object), metadata };
}
