import { entryOf, type Finding } from './rules/findings.ts';
import { isHook, isSkipped } from '../sync/rules/hooks.ts';
import { isAboutResource, isForbidden, type KubeError } from '../../kube/errors.ts';
import { digestOf } from '../../formats/digest.ts';
import { keyText, type KubeObject, type VersionedKey, versionedKeyOf } from '../../model/object.ts';
import type { Project } from '../../model/project.ts';
import type { Wake } from '../../model/wake.ts';
import type { StepContext } from '../context.ts';
import { eachOf, inventoryKeys, isOwn, readListed, readLive } from '../destination/live.ts';
import type { AppDestination } from '../destination/open.ts';
import { keyRefusal } from '../project/policy.ts';
import { judgeForbidden, judgeUnreadable, judgeUnwanted, judgeWanted } from './judge.ts';

/** Names the resources that must be read from the cluster even if a result is cached. */
export type Recheck = Pick<Wake, 'changed' | 'checkLive'>;

/**
 * Compares the rendered manifests, and the resources that the app had before, with the cluster. A read is
 * skipped only if the watch still shows the version that was found Synced. If the watch is behind, its next
 * event names the resource in a wake, and the resource is read then.
 */
export async function survey(
  context: StepContext,
  dest: AppDestination,
  project: Project,
  manifests: readonly KubeObject[],
  recheck: Recheck,
): Promise<Finding[]> {
  const { app, cluster, instance, settings } = dest;
  const view = context.live(cluster.server);
  const { ignoreDifferences, syncPolicy } = app.spec;
  const rules = digestOf([app.metadata.uid, ignoreDifferences, syncPolicy?.syncOptions, settings.digest]);
  const wantedKeys = manifests.filter((object) => !isHook(object)).map(versionedKeyOf);
  const liveUids = new Set<string | undefined>();

  async function read(key: VersionedKey, how: typeof readListed): Promise<KubeObject | undefined> {
    const object = await how(dest, key);
    view.note(instance, key, { object, written: false });
    return object;
  }

  async function surveyWanted(wanted: KubeObject): Promise<Finding> {
    const key = versionedKeyOf(wanted);
    const refusal = keyRefusal(project, cluster, key);
    if (refusal !== undefined) return judgeForbidden(wanted, refusal);
    const id = keyText(key);
    const fingerprint = rules + digestOf(wanted);
    const trusted = !recheck.checkLive && !recheck.changed?.includes(id) && !view.brokenKinds.has(key.kind);
    const seen = trusted ? view.seen(id) : undefined;
    const isUnchanged = seen?.resourceVersion === view.watched.get(id)?.resourceVersion;
    if (isUnchanged && seen?.verdict?.fingerprint === fingerprint) {
      liveUids.add(seen.verdict.uid);
      return seen.verdict.finding;
    }
    const written = seen?.written ? seen.content : undefined;
    let live = written ? written.object : await read(key, readLive);
    let finding = await judgeWanted(context, dest, wanted, live);
    if (finding.differs && written) {
      live = await read(key, readLive);
      finding = await judgeWanted(context, dest, wanted, live);
    }
    const { resourceVersion, uid } = live?.metadata ?? {};
    liveUids.add(uid);
    const entry = view.seen(id);
    if (entry && entry.resourceVersion === resourceVersion)
      entry.verdict =
        finding.differs || finding.healthChangesAtMs ? undefined : { fingerprint, uid, finding };
    return finding;
  }

  async function surveyUnwanted(key: VersionedKey): Promise<Finding | undefined> {
    if (keyRefusal(project, cluster, key) !== undefined) {
      // The project forbids this resource now. Keep it listed, because the project may allow it again.
      const isOurs = (live: KubeObject | undefined): boolean => live !== undefined && isOwn(dest, live);
      const kept = await read(key, readListed).then(isOurs, (error: unknown) => !isForbidden(error));
      const resource = { ...entryOf(key), status: 'Unknown' };
      return kept ? { resource, differs: false, mendable: false, exists: true } : undefined;
    }
    const live = await read(key, readListed);
    // The same object can be served under two API groups, so compare UIDs before treating it as extra.
    return live && !liveUids.has(live.metadata.uid)
      ? judgeUnwanted(context, dest, live, wantedKeys)
      : undefined;
  }

  const wanted = manifests.filter((object) => !isHook(object) && !isSkipped(object));
  const errors: KubeError[] = [];
  const orUnreadable = (key: VersionedKey) => (error: unknown) => {
    if (!isAboutResource(error)) throw error;
    errors.push(error);
    return judgeUnreadable(key, error);
  };
  const findings = await eachOf(wanted, (object) =>
    surveyWanted(object).catch(orUnreadable(versionedKeyOf(object))),
  );
  const others = await eachOf(inventoryKeys(context, dest, wantedKeys), (key) =>
    surveyUnwanted(key).catch(orUnreadable(key)),
  );
  // If none of the desired resources can be read, report a failure of the whole cluster.
  if (errors[0] && findings.every((finding) => finding.unreadable)) throw errors[0];
  return [...findings, ...others.filter((finding) => finding !== undefined)];
}
