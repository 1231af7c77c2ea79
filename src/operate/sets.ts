import { isRolling } from '../engine/rollout/rules/steps.ts';
import { type RolloutView, viewOf } from '../engine/rollout/rules/view.ts';
import { owningSetName } from '../engine/sets/rules/ownership.ts';
import { isRecord, listAt } from '../formats/fields.ts';
import { Kind } from '../kube/kinds.ts';
import { InputError } from '../messages/errors.ts';
import { didYouMean } from '../messages/nearest.ts';
import type { Application } from '../model/application.ts';
import type { ApplicationSet } from '../model/applicationset.ts';
import { listWherePermitted, parseName, shownName } from './apps.ts';
import type { Installation } from './installation.ts';

/** The sets in the controller's namespace, or in `--app-namespace`. */
export async function listSets({ client, namespace, appNamespace }: Installation): Promise<ApplicationSet[]> {
  const sets = await client.list(Kind.applicationSet, { namespace: appNamespace ?? namespace });
  return sets as unknown as ApplicationSet[];
}

/** `text` is `NAME` or `NAMESPACE/NAME`. */
export async function getSet(installation: Installation, text: string): Promise<ApplicationSet> {
  const { namespace, name } = parseName(installation, text, 'a set');
  const set = await installation.client.get({ ...Kind.applicationSet, namespace, name });
  if (set !== undefined) return set as unknown as ApplicationSet;
  const others = await listWherePermitted(installation, Kind.applicationSet).catch(() => []);
  const names = others.map((other) => shownName(installation, other));
  throw new InputError(
    `there is no ApplicationSet "${name}" in namespace ${namespace}${didYouMean(text, names)}`,
  );
}

/** `NAMESPACE/NAME` of the set that owns an app. */
export function setOf(app: Application): string | undefined {
  const name = owningSetName(app);
  return name && `${app.metadata.namespace}/${name}`;
}

export function rolloutOf(set: ApplicationSet): RolloutView | undefined {
  return isRolling(set) ? viewOf(set) : undefined;
}

/**
 * The rollouts of these apps' sets, keyed by `setOf`. A set that cannot be read is skipped, since it only adds
 * detail.
 */
export async function rolloutsOf(
  installation: Installation,
  apps: readonly Application[],
): Promise<ReadonlyMap<string | undefined, RolloutView | undefined>> {
  const names = [...new Set(apps.flatMap((app) => setOf(app) ?? []))];
  const read = (name: string): Promise<RolloutView | undefined> =>
    getSet(installation, name).then(rolloutOf, () => undefined);
  return new Map(await Promise.all(names.map(async (name) => [name, await read(name)] as const)));
}

/** For example, `matrix(git, clusters), list`. */
export function generatorsText(generators: readonly unknown[]): string {
  return generators
    .flatMap((generator) => Object.entries(isRecord(generator) ? generator : {}))
    .filter(([name]) => name !== 'selector')
    .map(([name, spec]) => {
      const inner = generatorsText(listAt(spec, 'generators'));
      return inner ? `${name}(${inner})` : name;
    })
    .join(', ');
}

export function problemOf({ status }: ApplicationSet): string | undefined {
  return status?.conditions?.find((it) => it.type === 'ErrorOccurred' && it.status === 'True')?.message;
}
