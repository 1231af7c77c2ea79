import { shortRevisions } from '../../messages/phrases.ts';
import { revisionsOf } from '../../model/target.ts';
import { ConditionType, someOf } from '../../state/conditions.ts';
import { isRunning } from '../../state/operation.ts';
import { type OperationProgress, progressOf, terminatorOf } from '../../state/progress.ts';
import { hasFailed } from '../../state/results.ts';
import { openQuestion } from '../../engine/confirmation/rules/question.ts';
import { entryBefore, suggestsRollback } from '../actions/rollback.ts';
import { conditionOf, type Rule } from './rule.ts';
import { named, troubleIn } from './trouble.ts';
import type { Application } from '../../model/application.ts';
import { keyText } from '../../model/object.ts';
import { hasSameInputs, recordOf } from '../../state/app-record.ts';
import type { TreeNode } from '../inspect/tree.ts';

const HOLDS: Partial<Record<NonNullable<OperationProgress['waiting']>, string>> = {
  window: 'a sync window',
  dependency: 'another app',
  cluster: 'its cluster to be reconciled again',
};

const STOPS = { termination: 'was terminated', timeout: 'timed out', deletion: 'was stopped by a deletion' };

export const unconfirmed: Rule = ({ app }) => {
  const question = openQuestion(app);
  if (question === undefined) return undefined;
  const held = [...question.named.map(named), ...Array<string>(question.unnamed).fill('')];
  const sentence = `Someone must confirm the deletion of ${someOf(held)}.`;
  const since = app.metadata.deletionTimestamp ?? app.status?.operationState?.startedAt;
  return { urgency: 'waiting', sentence, since, remedy: 'confirm-deletion' };
};

export const deleting: Rule = ({ app }) => {
  const { deletionTimestamp: since, finalizers = [] } = app.metadata;
  if (since === undefined) return undefined;
  const detail = conditionOf(app, ConditionType.deletion)?.message ?? `Waits for ${finalizers.join(', ')}`;
  return { urgency: 'busy', sentence: 'The app is being deleted.', detail, since };
};

export const syncing: Rule = ({ app, tree }) => {
  const state = app.status?.operationState;
  if (!state || !isRunning(state))
    return app.operation && { urgency: 'busy', sentence: 'A sync waits for a worker to start it.' };
  const revision = shortRevisions(revisionsOf(state.syncResult));
  const sync = `The sync${revision && ` to ${revision}`}`;
  const common = { detail: state.message, since: state.startedAt };
  if (state.phase === 'Terminating') return { ...common, urgency: 'busy', sentence: `${sync} is stopping.` };
  const failing = { ...common, urgency: 'failing', remedy: 'terminate' } as const;
  const trouble = troubleIn(withoutOldHooks(app, tree));
  if (trouble?.isBroken)
    return { ...failing, ...trouble.told, sentence: `${sync} is held up: ${trouble.clause}.` };
  const { waiting, problem, failure, retryAt } = progressOf(app);
  if (problem ?? failure ?? retryAt) {
    const next = retryAt || problem ? ', and will be tried again' : '';
    return {
      ...failing,
      detail: problem ?? failure ?? state.message,
      sentence: `${sync} has failed${next}.`,
    };
  }
  const hold = waiting && HOLDS[waiting];
  if (hold) return { ...common, urgency: 'drifted', sentence: `${sync} waits for ${hold}.` };
  return {
    ...common,
    urgency: 'busy',
    sentence: `${sync} is running${trouble ? `: ${trouble.clause}` : ''}.`,
  };
};

/** Whether the app's inputs have changed since its last sync. */
function isOfEarlierRelease(app: Application): boolean {
  const { attempted, compared } = recordOf(app);
  if (attempted && compared) return !hasSameInputs(attempted, compared);
  const { sync, operationState } = app.status ?? {};
  return revisionsOf(operationState?.syncResult).join() !== revisionsOf(sync).join();
}

/** The tree without the hooks of earlier syncs. */
function withoutOldHooks(app: Application, tree: readonly TreeNode[]): TreeNode[] {
  const own = new Set(app.status?.operationState?.syncResult?.resources?.map(keyText));
  return tree.filter((node) => !node.hook || own.has(keyText(node)));
}

export const failedSync: Rule = ({ app, tree }) => {
  const state = app.status?.operationState;
  if (!state || state.phase === 'Succeeded' || state.operation.sync?.dryRun) return undefined;
  const failed = state.syncResult?.resources?.filter(hasFailed) ?? [];
  const hook = failed.find(({ hookType }) => hookType);
  if (app.status?.sync?.status === 'Synced' && hook === undefined) return undefined;
  if (isOfEarlierRelease(app) && app.status?.sync?.status === 'Synced') return undefined;
  const revision = shortRevisions(revisionsOf(state.syncResult));
  const where = hook ? `the ${hook.hookType} hook ${named(hook)}` : someOf(failed.map(named));
  const { stoppedBy } = progressOf(app);
  const who = stoppedBy === 'termination' ? terminatorOf(app) : undefined;
  const ending = stoppedBy
    ? STOPS[stoppedBy] + (who ? ` by ${who}` : '')
    : `failed${where && ` at ${where}`}`;
  return {
    urgency: 'failing',
    sentence: `The last sync${revision && `, to ${revision},`} ${ending}.`,
    detail: (hook ?? failed[0])?.message || state.message,
    since: state.finishedAt,
    remedy: suggestsRollback(app) && entryBefore(app) === app.status?.history?.at(-1) ? 'rollback' : 'sync',
    pod: troubleIn(tree.filter(({ name }) => failed.some((result) => result.name === name)))?.told.pod,
  };
};
