import { canonicalJson } from '../../../formats/json.ts';
import { isMeantAsSecret, mapSecretValues } from '../../../model/confidential.ts';
import type { KubeObject } from '../../../model/object.ts';

/**
 * Returns a function that masks the values in several versions of one Secret. For each key, equal values get the same
 * run of `+` and different values get runs of different lengths, so a diff shows which keys change. Objects that hold
 * no secrets are returned unchanged.
 */
export function secretMasker(sensitiveAnnotations: readonly string[]): (state: KubeObject) => KubeObject {
  const seen = new Map<string, string[]>();
  function mask(value: unknown, path: readonly string[]): string {
    const place = path.join('/');
    const values = [...new Set([...(seen.get(place) ?? []), canonicalJson(value)])];
    seen.set(place, values);
    return '+'.repeat(8 + 4 * values.indexOf(canonicalJson(value)));
  }
  return (state) => (isMeantAsSecret(state) ? mapSecretValues(state, sensitiveAnnotations, mask) : state);
}
