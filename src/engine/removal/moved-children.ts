import type { Application } from '../../model/application.ts';
import { describeKey, keyOf, keyText, type KubeObject, type ResourceKey } from '../../model/object.ts';
import { statusMatchesSpec } from '../../model/target.ts';
import { asApplication } from '../../state/applications.ts';
import { eachOf, readListed } from '../destination/live.ts';
import type { AppDestination } from '../destination/open.ts';
import { deploysResources } from './rules/kinds.ts';
import { isNewTo, renameDoubt } from './rules/successors.ts';
import type { WantedKeys } from './wants.ts';

/**
 * One commit can rename a child Application or ApplicationSet and move it to another parent, and either parent may
 * sync first. Returns a reason to ask before `child` is pruned with its data, if another parent from the same
 * repository has a possible successor: a child that does not exist yet, or is newer than this parent's last sync.
 */
export async function movedChildDoubt(
  dest: AppDestination,
  child: KubeObject,
  wantedByApps: readonly WantedKeys[],
  apps: readonly Application[],
): Promise<string | undefined> {
  const lastSyncedAt = dest.app.status?.history?.at(-1)?.deployedAt;
  const appsByKey = new Map(apps.map((app) => [keyText(keyOf(app)), app as KubeObject]));

  async function doubtAbout(parent: string, key: ResourceKey): Promise<string | undefined> {
    const live = appsByKey.get(keyText(key)) ?? (await readListed(dest, { ...key, version: '' }));
    if (live === undefined)
      return `Application ${parent} has not yet created ${key.name}, which may replace it`;
    // Both times are whole seconds, so a child from the same second may be new too.
    if (!isNewTo(dest.app, live) && live.metadata.creationTimestamp !== lastSyncedAt) return undefined;
    // Only two Applications can be compared for resemblance, and only once the new one has a status.
    if (child.kind === 'Application' && live.kind === 'Application' && statusMatchesSpec(asApplication(live)))
      return renameDoubt(asApplication(child), [asApplication(live)]);
    return `the new ${describeKey(key)} may replace it but has not taken over that data`;
  }

  const candidates = wantedByApps
    .filter(({ sharesRepository }) => sharesRepository)
    .flatMap(({ instance, keys }) =>
      [...keys.values()].filter(deploysResources).map((key) => ({ instance, key })),
    );
  const doubts = await eachOf(candidates, ({ instance, key }) => doubtAbout(instance, key));
  return doubts.find((doubt) => doubt !== undefined);
}
