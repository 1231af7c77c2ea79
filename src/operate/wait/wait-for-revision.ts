import { releaseOfApp } from '../../engine/rollout/rules/heal.ts';
import { failedHookOf } from '../../engine/rollout/rules/operation.ts';
import { isAutomated } from '../../engine/refresh/rules/auto-sync.ts';
import { isForbidden } from '../../kube/errors.ts';
import { shortRevisions } from '../../messages/phrases.ts';
import type { Application } from '../../model/application.ts';
import type { ApplicationSet } from '../../model/applicationset.ts';
import { hasOperation, revisionsOf, statusMatchesSpec } from '../../model/target.ts';
import { hasSameInputs, recordOf } from '../../state/app-record.ts';
import { holdOf } from '../../state/hold.ts';
import { getApp, shownName } from '../apps.ts';
import { CommandFailure, ExitCode } from '../failure.ts';
import { askForRefresh, follow } from './follow.ts';
import type { Installation } from '../installation.ts';
import { withLocalEngine } from '../local/engine.ts';
import { operationUnderWay, stillAwaited } from './readiness.ts';
import { findRevision, type FoundRevision } from './revision-finder.ts';
import { fateOf } from '../rollout/releases.ts';
import { followRollout, getRollingSet } from '../rollout/rollouts.ts';
import { setOf } from '../sets.ts';
import { note } from '../terminal/text.ts';

type IsIn = FoundRevision['isIn'];

/** Why the wanted commit cannot become live and Healthy without a manual fix or another commit. */
async function failureOf(app: Application, isIn: IsIn): Promise<string | undefined> {
  const { sync, conditions, operationState } = app.status ?? {};
  const { attempted, compared, rolledBackFrom, deployed } = recordOf(app);
  const hook = failedHookOf(app);
  if (hook !== undefined && (await isIn(revisionsOf(operationState?.syncResult))))
    return `a hook failed: ${hook}`;
  if (hasOperation(app)) return undefined;
  const isSeen = await isIn(revisionsOf(sync));
  const isLive = await isIn(deployed?.revisions ?? []);
  if (rolledBackFrom && isSeen && !isLive && hasSameInputs(rolledBackFrom, compared))
    return rolledBackFrom.reason;
  if (attempted && attempted.kind !== 'heal' && attempted.phase !== 'Succeeded') {
    // Auto-sync retries only an OutOfSync app, and a failed hook leaves the app Synced.
    const staysSo = hasSameInputs(attempted, compared) || (isAutomated(app) && sync?.status === 'Synced');
    if ((isSeen && staysSo) || (await isIn(attempted.revisions)))
      return `the sync to ${shortRevisions(attempted.revisions)} failed: ${attempted.message ?? ''}`;
  }
  const error = conditions?.find(({ type }) => type === 'ComparisonError')?.message;
  const isUnread = isSeen && !isLive && compared?.revisions.join() !== revisionsOf(sync).join();
  return isUnread && error !== undefined ? `the app cannot be compared: ${error}` : undefined;
}

/** Why the commit is not yet live and Healthy; undefined once it is. Throws if it has failed. */
async function awaitedRevision(app: Application, wanted: string, isIn: IsIn): Promise<string | undefined> {
  const failure = await failureOf(app, isIn);
  if (failure !== undefined) throw new CommandFailure(`${app.metadata.name}: ${failure}`, ExitCode.no);
  if (hasOperation(app)) return operationUnderWay(app);
  const { sync, health } = app.status ?? {};
  const has = releaseOfApp(app);
  const isSeen = await isIn(revisionsOf(sync));
  const isSynced =
    sync?.status === 'Synced' && statusMatchesSpec(app) && (has !== undefined || !recordOf(app).attempted);
  // An app that waits for a sync or for its rollout step is OutOfSync with newer commits, but may already run the
  // wanted one.
  const isBehind =
    has !== undefined && !hasSameInputs(has, recordOf(app).compared) && (await isIn(has.revisions));
  if (!(isSeen && isSynced) && !isBehind) {
    const held = holdOf(app, Date.now())?.message;
    return isSeen ? `has not deployed ${wanted}${held ? ` (${held})` : ''}` : `has not seen ${wanted}`;
  }
  const unwell = stillAwaited(app, { health: true });
  if (health?.status === 'Degraded' && unwell?.startsWith('is '))
    throw new CommandFailure(`${app.metadata.name} ${unwell}`, ExitCode.no);
  return unwell;
}

/** Requests a refresh, so that a pipeline need not wait for the next poll. Does nothing for a read-only user. */
export async function hurry(installation: Installation, app: Application): Promise<void> {
  await askForRefresh(installation, app).catch((error: unknown) => {
    if (!isForbidden(error)) throw error;
  });
}

/** Looks up the revision in the apps' repositories, and runs `use` with its `isIn`. */
export function withRevision<Result>(
  installation: Installation,
  apps: readonly Application[],
  wanted: string,
  use: (isIn: IsIn) => Promise<Result>,
): Promise<Result> {
  return withLocalEngine({ ...installation.home, namespace: installation.namespace }, async (context) => {
    const found = await findRevision(context, apps, wanted, installation.signal);
    if (found.unreachable !== undefined && found.places.length === 0)
      note(`warning: only ${wanted} itself will be recognised, and no later commit: ${found.unreachable}`);
    return use((revisions) => found.isIn(revisions));
  });
}

/** Rejects if the commit fails in the app's rollout before it reaches the app. Otherwise it never settles. */
async function untilRolloutFails(
  installation: Installation,
  app: Application,
  isIn: IsIn,
  isLive: (app: Application) => Promise<boolean>,
): Promise<never> {
  const name = setOf(app);
  let why = '';
  const hasFailed = async (set: ApplicationSet): Promise<boolean> => {
    const fate = await fateOf(set, isIn);
    if (fate.kind !== 'failed') return false;
    why = `${set.metadata.name}: ${fate.why}`;
    return !(await isLive(await getApp(installation, `${app.metadata.namespace}/${app.metadata.name}`)));
  };
  const follows = async (text: string): Promise<unknown> =>
    followRollout(installation, await getRollingSet(installation, text), hasFailed, note);
  // The app may be in no rollout, or the user may not watch sets. Only the app's own status is followed then.
  const failed = name !== undefined && (await follows(name).catch(() => undefined));
  if (failed) throw new CommandFailure(why, ExitCode.no);
  return new Promise(() => undefined);
}

export function waitForRevision(
  installation: Installation,
  app: Application,
  wanted: string,
): Promise<Application> {
  return withRevision(installation, [app], wanted, async (isIn) => {
    if (!(await isIn(revisionsOf(app.status?.sync)))) await hurry(installation, app);
    const name = shownName(installation, app);
    const awaited = (current: Application): Promise<string | undefined> =>
      awaitedRevision({ ...current, metadata: { ...current.metadata, name } }, wanted, isIn);
    const over = new AbortController();
    const racing = { ...installation, signal: AbortSignal.any([installation.signal, over.signal]) };
    const isLive = async (current: Application): Promise<boolean> => (await awaited(current)) === undefined;
    try {
      return await Promise.race([
        follow(racing, app, { awaited }),
        untilRolloutFails(racing, app, isIn, isLive),
      ]);
    } finally {
      over.abort();
    }
  });
}
