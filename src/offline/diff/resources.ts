import { structuredPatch } from 'diff';
import { canonicalJson } from '../../formats/json.ts';
import { type KubeObject, keyOf, keyText, type ResourceKey } from '../../model/object.ts';
import { writeYaml } from '../../yaml/write.ts';
import { maskSecret } from './mask-secret.ts';
import { maskRandomValues } from './mask-random.ts';

export type Change = 'added' | 'changed' | 'removed';

export interface ResourceChange extends ResourceKey {
  readonly change: Change;
  /** The lines of a unified diff, with Secret values masked. */
  readonly diff: readonly string[];
}

/** Finding the shortest diff takes quadratic time. Above this many edits, all lines are shown as replaced. */
const MOST_EDITS = 5000;

function identityOf(object: KubeObject): ResourceKey {
  return { ...keyOf(object), name: object.metadata.name || (object.metadata.generateName ?? '') };
}

/** Hooks may share a `generateName`. Those are paired up in order. */
function byIdentity(objects: readonly KubeObject[]): Map<string, KubeObject> {
  const found = new Map<string, KubeObject>();
  for (const object of objects) {
    let key = keyText(identityOf(object));
    while (found.has(key)) key += '/';
    found.set(key, object);
  }
  return found;
}

function unifiedDiff(before: KubeObject | undefined, after: KubeObject | undefined): string[] {
  const old = before === undefined ? '' : writeYaml(maskSecret(before, after, 'before'), { sortKeys: true });
  const next = after === undefined ? '' : writeYaml(maskSecret(after, before, 'after'), { sortKeys: true });
  const patch =
    old && next
      ? structuredPatch('', '', old, next, '', '', { context: 3, maxEditLength: MOST_EDITS })
      : undefined;
  const marked = (sign: string, text: string): string[] =>
    text
      .split('\n')
      .slice(0, -1)
      .map((line) => sign + line);
  return (
    patch?.hunks.flatMap(({ oldStart, oldLines, newStart, newLines, lines }) => [
      `@@ -${oldStart},${oldLines} +${newStart},${newLines} @@`,
      ...lines,
    ]) ?? [...marked('-', old), ...marked('+', next)]
  );
}

/** Masks the values that differ between renderings of the same files, such as random passwords. */
export function withoutRandomValues(
  objects: readonly KubeObject[],
  others: readonly (readonly KubeObject[])[],
): KubeObject[] {
  const repeats = others.map(byIdentity);
  return [...byIdentity(objects)].map(([key, object]) =>
    maskRandomValues(
      object,
      repeats.flatMap((each) => each.get(key) ?? []),
    ),
  );
}

export function compareResources(
  before: readonly KubeObject[],
  after: readonly KubeObject[],
): ResourceChange[] {
  const [olds, nexts] = [byIdentity(before), byIdentity(after)];
  return [...new Map([...olds, ...nexts])]
    .toSorted(([a], [b]) => (a < b ? -1 : 1))
    .flatMap(([key, object]) => {
      const [old, next] = [olds.get(key), nexts.get(key)];
      if (canonicalJson(old) === canonicalJson(next)) return [];
      const change: Change = old === undefined ? 'added' : next === undefined ? 'removed' : 'changed';
      return [{ ...identityOf(object), change, diff: unifiedDiff(old, next) }];
    });
}
