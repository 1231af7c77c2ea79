import { canonicalJson, fromJson } from '../formats/json.ts';
import { Annotation } from '../model/names.ts';
import type { KubeObject } from '../model/object.ts';
import { fieldAt, isRecord } from '../formats/fields.ts';
import { sameValue } from './difference.ts';
import { normalized } from './normalize.ts';

/** The API server's limit on all annotations of an object together. */
const MAX_ANNOTATION_BYTES = 256 * 1024;

export function lastAppliedOf(live: KubeObject): KubeObject | undefined {
  const text = live.metadata.annotations?.[Annotation.lastApplied];
  if (!text) return undefined;
  try {
    const value = fromJson(text);
    return isRecord(fieldAt(value, 'metadata')) ? normalized(value as KubeObject) : undefined;
  } catch {
    // Treat a damaged annotation as absent. No field is removed then, and the next apply rewrites the annotation.
    return undefined;
  }
}

/** The annotation's value, byte for byte as kubectl writes it. Any difference would bump a Deployment's generation. */
function serialized(wanted: KubeObject): string {
  const escape = (character: string): string => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`;
  return `${canonicalJson(wanted).replace(/[<>&\u2028\u2029]/g, escape)}\n`;
}

/** The annotation's value after an apply of `wanted`. Undefined if it would be too large. */
export function nextLastApplied(wanted: KubeObject, live: KubeObject | undefined): string | undefined {
  if (live !== undefined && sameValue(lastAppliedOf(live), wanted))
    return live.metadata.annotations?.[Annotation.lastApplied];
  const record = serialized(wanted);
  const all = {
    ...live?.metadata.annotations,
    ...wanted.metadata.annotations,
    [Annotation.lastApplied]: record,
  };
  const bytes = Object.entries(all).reduce((sum, [key, value]) => sum + Buffer.byteLength(key + value), 0);
  return bytes > MAX_ANNOTATION_BYTES ? undefined : record;
}
