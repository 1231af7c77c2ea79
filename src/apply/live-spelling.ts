import { parseDuration } from '../formats/duration.ts';
import { isRecord } from '../formats/fields.ts';
import { matchGlob } from '../formats/glob.ts';
import { milliValue } from '../formats/quantity.ts';
import { keyOf, type KubeObject } from '../model/object.ts';
import type { KnownTypeField } from '../model/settings.ts';
import { childOf, sameValue } from './difference.ts';
import { pairItems } from './pair-items.ts';

/** Where Kubernetes' own types hold a quantity, as `.parent.field`. */
const QUANTITY_FIELD =
  /\.(?:limits|requests|hard|capacity|overhead|podFixed|min|max|default|defaultRequest|maxLimitRequestRatio)\.[^.]+$|\.(?:emptyDir\.sizeLimit|resourceFieldRef\.divisor|target\.(?:averageValue|value))$/;
/** Fields of a pod that Go leaves out when they are empty, and where empty means the same as absent. */
const OMITTED_WHEN_EMPTY =
  /\.(?:env\.value|readOnly|subPath|hostNetwork|hostPID|hostIPC|stdin|tty|initialDelaySeconds)$/;

/** Lists that can be long and hold no quantity. Pairing their items would be wasted work. */
const PLAIN_LIST = /\.(?:args|command|ports|rules|paths|ingress|egress|from|to)$/;

/** Argo CD has this `knownTypeFields` entry built in. */
const ROLLOUT = {
  group: 'argoproj.io',
  kind: 'Rollout',
  field: 'spec.template.spec',
  type: 'core/v1/PodSpec',
};

type IsSame = (field: string, wanted: unknown, live: unknown) => boolean;

function isSameQuantity(wanted: unknown, live: unknown): boolean {
  const [a, b] = [milliValue(wanted), milliValue(live)];
  // `milliValue` returns 0 for text that is not a quantity and rounds tiny values up to 1, so 0 and 1 prove nothing.
  return a === b && (a > 1 || [wanted, live].every((value) => /^0+[a-zA-Z]*$/.test(String(value))));
}

const isSameBuiltIn: IsSame = (field, wanted, live) =>
  QUANTITY_FIELD.test(field) && isSameQuantity(wanted, live);

function isSameInType(type: string, field: string, wanted: unknown, live: unknown): boolean {
  if (type === 'meta/v1/Duration') {
    const [a, b] = [wanted, live].map((text) => (typeof text === 'string' ? parseDuration(text) : undefined));
    return a !== undefined && a === b;
  }
  if (live === undefined) return sameValue(wanted, []) || (!wanted && OMITTED_WHEN_EMPTY.test(field));
  const holdsQuantities = type === 'core/Quantity' || type === 'core/v1/ResourceList';
  return (holdsQuantities || QUANTITY_FIELD.test(field)) && isSameQuantity(wanted, live);
}

function respelled(wanted: unknown, live: unknown, field: string, isSame: IsSame): unknown {
  if (wanted === null || sameValue(wanted, live)) return wanted;
  if (Array.isArray(wanted) && Array.isArray(live)) {
    if (isSame === isSameBuiltIn && PLAIN_LIST.test(field)) return wanted;
    const pairs = wanted.length === 1 && live.length === 1 ? new Map([[0, 0]]) : pairItems(wanted, live);
    return wanted.map((item: unknown, index) =>
      pairs.has(index) ? respelled(item, live[pairs.get(index) ?? 0], field, isSame) : item,
    );
  }
  if (!isRecord(wanted) || !isRecord(live)) return isSame(field, wanted, live) ? live : wanted;
  const fields = Object.entries(wanted).map(([key, value]) => [
    key,
    respelled(value, childOf(live, key), `${field}.${key.replaceAll('.', '_')}`, isSame),
  ]);
  return Object.fromEntries(fields.filter(([, value]) => value !== undefined));
}

/**
 * Rewrites values in `wanted` that equal the live ones in another notation, such as `1000m` and `1`, to the live
 * notation. This applies to the spec of a built-in kind, and to the custom resource fields in `knownTypeFields`.
 */
export function withLiveSpelling(
  wanted: KubeObject,
  live: KubeObject,
  { builtIn, known }: { readonly builtIn: boolean; readonly known: readonly KnownTypeField[] },
): KubeObject {
  if (builtIn) {
    return wanted['spec']
      ? { ...wanted, spec: respelled(wanted['spec'], live['spec'], '', isSameBuiltIn) }
      : wanted;
  }
  const { group, kind } = keyOf(wanted);
  const typed = [...known, ROLLOUT].filter((one) => matchGlob(one.group, group) && matchGlob(one.kind, kind));
  if (typed.length === 0) return wanted;
  const isSame: IsSame = (field, a, b) =>
    typed.some((one) => `${field}.`.startsWith(`.${one.field}.`) && isSameInType(one.type, field, a, b));
  return respelled(wanted, live, '', isSame) as KubeObject;
}
