import type { Application } from '../../../model/application.ts';
import type { ApplicationSet } from '../../../model/applicationset.ts';
import { OperationInfo, ROLLOUT_USER } from '../../../model/names.ts';
import type { Operation } from '../../../model/operation.ts';
import { hasMultipleSources, sourcesOf, withCredentials } from '../../../model/target.ts';
import { infoOf, withInfo } from '../../../state/operation.ts';
import { progressOf } from '../../../state/progress.ts';
import { hasFailed, isPending } from '../../../state/results.ts';
import { revisionFields, type SyncTarget } from '../../sync/rules/start-operation.ts';
import { controlsOf } from './controls.ts';
import { type MemberFacts, releaseName } from './release.ts';

/**
 * The fields of `operation.sync` that pin a sync to these sources and revisions, so that a commit or spec change
 * before it starts has no effect on it.
 */
export function pinnedTo({ spec }: Application, target: SyncTarget): NonNullable<Operation['sync']> {
  const sources = withCredentials(target.sources, sourcesOf(spec));
  const multiple = hasMultipleSources(spec) || sources.length > 1;
  return {
    ...revisionFields(multiple, target.revisions),
    ...(multiple ? { sources } : { source: sources[0] }),
  };
}

/** Drops `retry.refresh`, which would move a pinned sync to the newest commit. */
export function pinnedRetry(retry: Operation['retry']): Operation['retry'] {
  return retry && { ...retry, refresh: undefined };
}

export function rolloutOperation({ app, step, pin, release }: MemberFacts, set: ApplicationSet): Operation {
  const setName = set.metadata.name;
  const policy = app.spec.syncPolicy;
  const operation = {
    sync: {
      ...pinnedTo(app, pin),
      prune: policy?.automated?.prune ?? false,
      syncOptions: policy?.syncOptions,
    },
    initiatedBy: { username: ROLLOUT_USER, automated: true },
    retry: pinnedRetry(policy?.retry ?? { limit: 5 }),
  };
  return withInfo(operation, {
    [OperationInfo.reason]: release.undoes
      ? `${release.undoes.by} took ApplicationSet ${setName} back to ${releaseName(release)}`
      : `step ${step} of the rollout of ApplicationSet ${setName}`,
    [OperationInfo.rollout]: release.run,
    [OperationInfo.inputs]: pin.inputs,
    [OperationInfo.queued]: release.undoes || controlsOf(set).queues ? 'true' : undefined,
    [OperationInfo.undo]: release.undoes?.change,
  });
}

/**
 * The run of the release that this operation deploys, if a rollout started it. The initiator is checked too,
 * because Argo CD's server lets any user write `info`.
 */
export function rolloutRunOf(operation: Operation | undefined): string | undefined {
  const { username, automated } = operation?.initiatedBy ?? {};
  return automated && username === ROLLOUT_USER ? infoOf(operation, OperationInfo.rollout) : undefined;
}

/**
 * Whether to terminate the app's sync: it deploys a release that its step has moved on from, and is only
 * waiting. A running hook is left to finish. This applies only to queues and undos; other syncs stop by
 * themselves when superseded.
 */
export function isLeftBehind({ app, pin, release }: MemberFacts): boolean {
  const state = app.status?.operationState;
  const { retryAt, waiting, inputs } = progressOf(app);
  const run = rolloutRunOf(app.operation);
  if (state?.phase !== 'Running' || run === undefined || run === release.run || inputs === pin.inputs)
    return false;
  if (!release.undoes && infoOf(app.operation, OperationInfo.queued) === undefined) return false;
  const runsHook = state.syncResult?.resources?.some((result) => result.hookType && isPending(result));
  return retryAt !== undefined || (waiting !== undefined && !runsHook);
}

/**
 * The failure of a hook while its sync waits for one of the default retries (the app configures none). Reporting
 * it now spares a CI pipeline the wait for those retries.
 */
export function failedHookOf(app: Application): string | undefined {
  const state = app.status?.operationState;
  const { retryAt, failure } = progressOf(app);
  if (state?.phase !== 'Running' || retryAt === undefined || app.spec.syncPolicy?.retry) return undefined;
  return state.syncResult?.resources?.some((result) => result.hookType && hasFailed(result))
    ? failure
    : undefined;
}
