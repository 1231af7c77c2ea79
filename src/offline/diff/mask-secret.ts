import { canonicalJson } from '../../formats/json.ts';
import { isMeantAsSecret, mapSecretValues } from '../../model/confidential.ts';
import type { KubeObject } from '../../model/object.ts';
import { fieldAt } from '../../formats/fields.ts';
import { RANDOM_PLACEHOLDER } from './mask-random.ts';

const MASK = '++++++++';

/** Hides a Secret's values, but still shows which of them differ from those in `other`. */
export function maskSecret(
  object: KubeObject,
  other: KubeObject | undefined,
  side: 'before' | 'after',
): KubeObject {
  if (object.kind !== 'Secret' && !isMeantAsSecret(object)) return object;
  return mapSecretValues(object, [], (own, path) => {
    if (own === RANDOM_PLACEHOLDER) return own;
    const theirs = fieldAt(other, ...path);
    return theirs === undefined || canonicalJson(own) === canonicalJson(theirs) ? MASK : `${MASK} (${side})`;
  });
}
