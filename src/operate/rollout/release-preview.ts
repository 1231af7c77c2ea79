import { controlsOf } from '../../engine/rollout/rules/controls.ts';
import { releaseOfApp, sourcesAt } from '../../engine/rollout/rules/heal.ts';
import { pinnedTo } from '../../engine/rollout/rules/operation.ts';
import { newestOf } from '../../engine/rollout/rules/release.ts';
import { type Release, stateOf } from '../../engine/rollout/rules/state.ts';
import { deletionStep } from '../../engine/rollout/rules/guards.ts';
import { releaseAt } from '../../engine/rollout/rules/view.ts';
import { readPins } from '../../engine/rollout/store.ts';
import type { SyncTarget } from '../../engine/sync/rules/start-operation.ts';
import { isForbidden } from '../../kube/errors.ts';
import { messageOf } from '../../messages/errors.ts';
import type { Application } from '../../model/application.ts';
import type { ApplicationSet } from '../../model/applicationset.ts';
import type { Operation } from '../../model/operation.ts';
import { sourcesOf } from '../../model/target.ts';
import { generatedApps, recordOf as generationOf } from '../../engine/sets/rules/record.ts';
import { recordOf } from '../../state/app-record.ts';
import { someOf } from '../../state/conditions.ts';
import type { Installation } from '../installation.ts';
import type { EffectWithDiff, OperationPreview } from '../local/preview.ts';
import { stagedApps } from './releases.ts';

/**
 * Each app is rendered on this machine, and the apps of one step are usually alike, so only a few are previewed.
 */
const MOST_APPS = 10;

export interface AppPreview {
  readonly name: string;
  readonly effects: readonly EffectWithDiff[];
  /** Differences between the cluster and the app's deployed release. The sync would overwrite them. */
  readonly handEdits: readonly EffectWithDiff[];
}

export interface ReleasePreview {
  readonly apps: readonly AppPreview[];
  /** The Applications that the release deletes. */
  readonly deleted: readonly string[];
  readonly notes: readonly string[];
}

type Preview = (app: Application, request: Operation) => Promise<OperationPreview>;

async function previewApp(preview: Preview, app: Application, target: SyncTarget): Promise<AppPreview> {
  const { automated, syncOptions } = app.spec.syncPolicy ?? {};
  const syncTo = async (to: SyncTarget, prune: boolean | undefined): Promise<readonly EffectWithDiff[]> =>
    (await preview(app, { sync: { ...pinnedTo(app, to), prune, syncOptions } })).effects;
  const has = releaseOfApp(app) ?? recordOf(app).deployed;
  const current = has && sourcesAt(app, has);
  const [effects, drift] = await Promise.all([
    syncTo(target, automated?.prune),
    current && syncTo(current, false),
  ]);
  const handEdits = (drift ?? []).filter(({ verb }) => verb !== 'keep' && verb !== 'run');
  return { name: app.metadata.name, effects, handEdits };
}

/** Previews what approving a release at a gate would do to the steps that the gate guards. */
export async function previewRelease(
  installation: Installation,
  set: ApplicationSet,
  { step, release }: { readonly step: number; readonly release: Release },
  preview: Preview,
): Promise<ReleasePreview> {
  const state = stateOf(set);
  const nextGate = Math.min(...[...controlsOf(set).gates].filter((gate) => gate > step));
  const stepOf = (app: Application): number => deletionStep(set, app);
  const guarded = (await stagedApps(installation, set)).filter(
    (app) => stepOf(app) >= step && stepOf(app) < nextGate,
  );
  const kept = generatedApps(guarded, generationOf(set));
  // A user with the syncer role cannot read the release's Secret. In that case use the revisions in the set's
  // status, with the apps' current specs.
  const pins = await readPins(installation.client, set, release.stored).catch((error: unknown) =>
    isForbidden(error) ? undefined : Promise.reject(error as Error),
  );
  const targetOf = (app: Application): SyncTarget | undefined => {
    if (pins) return pins.get(app.metadata.name);
    const entry = set.status?.applicationStatus?.find(({ application }) => application === app.metadata.name);
    const revisions =
      releaseAt(state, stepOf(app))?.run === release.run ? entry?.targetRevisions : release.revisions;
    return revisions?.length === sourcesOf(app.spec).length
      ? { sources: sourcesOf(app.spec), revisions }
      : undefined;
  };
  const notes: string[] = [];
  const apps: AppPreview[] = [];
  for (const app of kept.slice(0, MOST_APPS)) {
    try {
      const target = targetOf(app);
      if (target) apps.push(await previewApp(preview, app, target));
      else if (!pins)
        notes.push(`No diff for ${app.metadata.name}: its revisions in this release are not known yet.`);
    } catch (error) {
      notes.push(`No diff for ${app.metadata.name}: ${messageOf(error)}`);
    }
  }
  const rest = kept.slice(MOST_APPS).map(({ metadata }) => metadata.name);
  if (rest.length > 0) notes.push(`Also synced, but not shown: ${someOf(rest)}.`);
  if (!pins && release.run !== newestOf(state?.releases ?? [])?.run)
    notes.push(
      "The diff uses the apps' newest spec. The sync uses the sources that they had in this release.",
    );
  const deleted = guarded.filter((app) => !kept.includes(app) && !pins?.has(app.metadata.name));
  return { apps, deleted: deleted.map(({ metadata }) => metadata.name), notes };
}
