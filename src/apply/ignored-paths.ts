import type { IgnoreRule } from '../model/application.ts';
import { InputError } from '../messages/errors.ts';
import { matchGlob } from '../formats/glob.ts';
import { keyOf, type KubeObject } from '../model/object.ts';
import type { JqPaths } from '../scripting/jq.ts';
import { childOf, type Path, valueAt } from './difference.ts';
import { type IgnoredPaths, pathInWanted } from './keep-live.ts';
import { managedEntries, ownedPaths } from './managed-fields.ts';
import { normalized } from './normalize.ts';
import type { ApplyRequest } from './types.ts';

/** The `ignoreDifferences` rules, from the app and from `argocd-cm`, that match this resource. */
export function rulesFor({ wanted, ignoreDifferences, settings }: ApplyRequest): IgnoreRule[] {
  const key = keyOf(wanted);
  const rules = [...ignoreDifferences, ...settings.ignoreDifferences].filter(
    (rule) =>
      matchGlob(rule.kind, key.kind) &&
      matchGlob(rule.group ?? '', key.group) &&
      (!rule.name || rule.name === key.name) &&
      (!rule.namespace || rule.namespace === key.namespace),
  );
  const aggregated = key.group === 'rbac.authorization.k8s.io' && wanted['aggregationRule'];
  if (aggregated && settings.ignoreAggregatedRoles) rules.push({ kind: key.kind, jsonPointers: ['/rules'] });
  return rules;
}

function pointerPath(pointer: string, object: KubeObject): Path {
  if (!pointer.startsWith('/'))
    throw new InputError(`ignoreDifferences: the JSON pointer "${pointer}" must start with "/"`);
  const path: (string | number)[] = [];
  let value: unknown = object;
  for (const part of pointer.slice(1).split('/')) {
    const step = Array.isArray(value) ? Number(part) : part.replaceAll('~1', '/').replaceAll('~0', '~');
    path.push(step);
    value = childOf(value, step);
  }
  return path;
}

async function namedPaths(rules: readonly IgnoreRule[], object: KubeObject, jq: JqPaths): Promise<Path[]> {
  const pointers = rules.flatMap((rule) => rule.jsonPointers ?? []);
  const expressions = rules.flatMap((rule) => rule.jqPathExpressions ?? []);
  const found = await Promise.all(expressions.map((expression) => jq(expression, object)));
  return [...pointers.map((pointer) => pointerPath(pointer, object)), ...found.flat()].filter(
    (path) => valueAt(object, path) !== undefined,
  );
}

/** The paths that the rules match in a normalized wanted object and in the live object. */
export async function ignoredPaths(
  rules: readonly IgnoreRule[],
  { wanted, live }: { readonly wanted: KubeObject; readonly live: KubeObject },
  jq: JqPaths,
): Promise<IgnoredPaths> {
  if (rules.length === 0) return { wanted: [], live: [] };
  const managers = rules.flatMap((rule) => rule.managedFieldsManagers ?? []);
  const contested = managedEntries(live)
    .filter(({ manager = '' }) => managers.includes(manager))
    .flatMap((entry) => ownedPaths(entry.fieldsV1, live))
    .filter((path) => path.length > 0 && valueAt(wanted, pathInWanted(path, live, wanted)) !== undefined);
  const [inWanted, inLive] = await Promise.all([
    namedPaths(rules, wanted, jq),
    namedPaths(rules, normalized(live), jq),
  ]);
  return { wanted: inWanted, live: [...inLive, ...contested] };
}
