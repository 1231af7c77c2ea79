import { randomUUID } from 'node:crypto';
import { timestamp } from '../../formats/duration.ts';
import type { Application } from '../../model/application.ts';
import type { ClusterInfo } from '../../model/cluster.ts';
import { failureOf } from '../../model/failure.ts';
import { OperationInfo } from '../../model/names.ts';
import { recordOf } from '../../state/app-record.ts';
import { type AppChange, type AppRef, changeApp, getApp } from '../../state/applications.ts';
import { publicMessage } from '../../state/conditions.ts';
import { withInfo } from '../../state/operation.ts';
import type { StepContext } from '../context.ts';
import { readPolicy } from '../project/policy.ts';
import { syncWindowVerdict } from '../project/rules/sync-windows.ts';
import { assess, type Assessed } from '../refresh/assess.ts';
import type { Recheck } from '../refresh/survey.ts';
import { startOperation, type SyncTarget } from '../sync/rules/start-operation.ts';
import { rolloutOfApp } from './of-app.ts';
import { decideHeal, needsReleaseCheck, releaseOfApp, sourcesAt } from './rules/heal.ts';
import { pinnedTo } from './rules/operation.ts';

const OUTAGE_PAUSE_MS = 15_000;

export interface ReleaseCheckInput {
  readonly app: AppRef;
  readonly cluster: ClusterInfo;
  readonly recheck: Recheck;
}

export interface ReleaseChecked {
  /** The reason for the self-heal sync, if one was started. */
  readonly heal?: string;
  readonly untilMs?: number;
}

async function assessAt(
  context: StepContext,
  app: Application,
  target: SyncTarget,
  { cluster, recheck }: ReleaseCheckInput,
): Promise<Assessed | 'outage' | undefined> {
  const { source, sources } = pinnedTo(app, target);
  try {
    const pinned = { ...app, spec: { ...app.spec, source, sources } };
    return await assess(context, pinned, { cluster, recheck, revisions: target.revisions });
  } catch (error) {
    const failure = failureOf(error);
    if (failure.kind !== 'final') throw error;
    return failure.outage ? 'outage' : undefined;
  }
}

async function mayHeal(context: StepContext, app: Application, cluster: ClusterInfo): Promise<boolean> {
  const { project } = await readPolicy(context, app, 'recent');
  const names = { appName: app.metadata.name, namespace: app.spec.destination.namespace ?? '' };
  const { allowed } = syncWindowVerdict({ project, ...names, cluster, manual: false, nowMs: Date.now() });
  return allowed && (await rolloutOfApp(context, app)) !== undefined;
}

/**
 * Compares an app in a rollout with its deployed release, records the result, and starts a self-heal if it has
 * drifted.
 */
export async function checkRelease(context: StepContext, input: ReleaseCheckInput): Promise<ReleaseChecked> {
  let checked: ReleaseChecked = {};
  await changeApp(context, await getApp(context, input.app), async (app): Promise<AppChange> => {
    checked = {};
    const has = needsReleaseCheck(app) ? releaseOfApp(app) : undefined;
    if (has === undefined) return {};
    const target = sourcesAt(app, has);
    const found = target && (await assessAt(context, app, target, input));
    if (found === 'outage') {
      checked = { untilMs: Date.now() + OUTAGE_PAUSE_MS };
      return {};
    }
    const drifted =
      found?.findings.filter(({ differs, resource }) => differs && !resource.requiresPruning) ?? [];
    const inputs = found?.inputs.digest ?? has.inputs;
    const synced = found !== undefined && drifted.length === 0;
    const after = recordOf(app).attempted?.id;
    const record = {
      releaseCheck: {
        spec: has.spec,
        revisions: has.revisions,
        inputs,
        after,
        synced,
        health: found?.health,
      },
    };
    const decision = decideHeal(app, record.releaseCheck, {
      drifted,
      nowMs: Date.now(),
      inherited: context.inherited,
    });
    if (decision?.kind === 'wait') checked = { untilMs: decision.untilMs };
    if (!target || decision?.kind !== 'sync' || !(await mayHeal(context, app, input.cluster)))
      return { record };

    checked = { heal: publicMessage(decision.reason) };
    const sync = { ...decision.operation.sync, ...pinnedTo(app, target) };
    const operation = withInfo({ ...decision.operation, sync }, { [OperationInfo.reason]: checked.heal });
    const start = {
      id: randomUUID(),
      now: timestamp(Date.now()),
      timeoutMs: context.inherited.syncTimeoutMs,
    };
    const operationState = startOperation(app, operation, target, { ...start, requested: false, inputs });
    return { operation, status: { ...app.status, operationState }, record };
  });
  return checked;
}
