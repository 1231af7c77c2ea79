import { skipsReconciling } from '../../engine/refresh/rules/app-events.ts';
import { isAutomated } from '../../engine/refresh/rules/auto-sync.ts';
import { ConditionType, someOf } from '../../state/conditions.ts';
import { isRunning } from '../../state/operation.ts';
import { hasFailed, isPending } from '../../state/results.ts';
import type { Application } from '../../model/application.ts';
import { Annotation } from '../../model/names.ts';
import { describeKey } from '../../model/object.ts';
import { hasOperation, revisionsOf, statusMatchesSpec } from '../../model/target.ts';
import { shortRevisions } from '../../messages/phrases.ts';
import { ago } from '../terminal/text.ts';
import { culpritOf, isUnwell, type TreeNode } from '../inspect/tree.ts';

const MOST_RESOURCES = 5;

export interface StatusFacts {
  readonly app: Application;
  /** The name as the user would type it. */
  readonly name: string;
  readonly tree: readonly TreeNode[];
  /** Why a sync window blocks a sync now, if one does. */
  readonly windowBlock?: string | undefined;
  /**
   * What the app waits for in a rollout. It replaces the advice to sync manually, which would bypass the
   * rollout.
   */
  readonly heldByRollout?: string | undefined;
}

function standing({ app }: StatusFacts): (string | false)[] {
  const { deletionTimestamp, finalizers = [] } = app.metadata;
  const skipped = skipsReconciling(app);
  return [
    skipped && `The controller skips this app: it has the annotation ${Annotation.skipReconcile}.`,
    deletionTimestamp !== undefined &&
      `Deletion was requested ${ago(deletionTimestamp)}, and waits for ${finalizers.join(', ')}.`,
    !skipped && app.status === undefined && 'No worker has reconciled this app yet.',
  ];
}

function operation({ app }: StatusFacts): string[] {
  const state = app.status?.operationState;
  const results = state?.syncResult?.resources ?? [];
  if (state && isRunning(state)) {
    const pending = results.filter(isPending).map(describeKey);
    const doing = state.message ?? `waiting for ${someOf(pending)}`;
    return [`A sync that started ${ago(state.startedAt)} is ${state.phase}: ${doing}`];
  }
  if (app.operation !== undefined) return ['A sync was requested, but no worker has started it.'];
  const settled =
    app.status?.sync?.status === 'Synced' &&
    results.every((result) => !result.hookType || !hasFailed(result));
  if (state === undefined || state.phase === 'Succeeded' || state.operation.sync?.dryRun || settled)
    return [];
  const revision = shortRevisions(revisionsOf(state.syncResult));
  return [
    `The last sync${revision && `, to ${revision},`} ended as ${state.phase} ${ago(state.finishedAt)}: ${state.message ?? ''}`,
  ];
}

function conditions({ app }: StatusFacts, operationReasons: readonly string[]): string[] {
  const message = app.status?.operationState?.message;
  return (app.status?.conditions ?? []).map((condition) =>
    message &&
    condition.type === ConditionType.sync &&
    condition.message.includes(message) &&
    operationReasons.length > 0
      ? 'Automated sync does not try this revision again: push a fix, or sync by hand.'
      : `${condition.type}: ${condition.message}`,
  );
}

function drift({ app, name, windowBlock, heldByRollout }: StatusFacts): (string | false)[] {
  if (app.status === undefined || hasOperation(app) || app.metadata.deletionTimestamp) return [];
  const { sync, resources = [], conditions: present = [], history = [] } = app.status;
  if (!statusMatchesSpec(app))
    return [present.length === 0 && 'The spec has changed, and no worker has compared the app since.'];
  // After a rollback the difference is intended, and a sync would undo the rollback.
  if (sync?.status !== 'OutOfSync' || present.some(({ type }) => type === ConditionType.rolledBack))
    return [];
  const differing = resources.filter((resource) => resource.status === 'OutOfSync');
  const changed = differing.filter((resource) => !resource.requiresPruning).map(describeKey);
  const extra = differing.filter((resource) => resource.requiresPruning).map(describeKey);
  const { prune, selfHeal } = app.spec.syncPolicy?.automated ?? {};
  const deployed = revisionsOf(history.at(-1)).join() === revisionsOf(sync).join();
  return [
    changed.length > 0 &&
      `Differs from ${shortRevisions(revisionsOf(sync))}: ${someOf(changed, MOST_RESOURCES)} (see "tiphys app diff ${name}").`,
    extra.length > 0 &&
      `No longer in the source: ${someOf(extra, MOST_RESOURCES)}${isAutomated(app) && !prune ? '; automated pruning is off' : ''}.`,
    windowBlock !== undefined && `The app cannot sync now: ${windowBlock}.`,
    heldByRollout ??
      (!isAutomated(app) &&
        `Automated sync is off: run "tiphys app sync ${name}${extra.length > 0 ? ' --prune' : ''}".`),
    isAutomated(app) &&
      deployed &&
      changed.length > 0 &&
      !selfHeal &&
      'That revision was synced already, and self-heal is off.',
  ];
}

function health({ tree }: StatusFacts): string[] {
  const tell = (node: TreeNode): string =>
    `${describeKey(node)} is ${node.health}${node.message && `: ${node.message}`}`;
  const unwell = tree.filter((node) => isUnwell(node) && !node.hook);
  const lines = unwell.map((node) => [...new Set([node, culpritOf(node)])].map(tell).join('; '));
  const more = lines.length - MOST_RESOURCES;
  return [
    ...lines.slice(0, MOST_RESOURCES),
    ...(more > 0 ? [`${more} more resources are not Healthy.`] : []),
  ];
}

/** All the reasons in an app's status why it is not Synced and Healthy, the most important first. */
export function reasonsFromStatus(facts: StatusFacts): string[] {
  const operationReasons = operation(facts);
  return [
    ...standing(facts),
    ...operationReasons,
    ...conditions(facts, operationReasons),
    ...drift(facts),
    ...health(facts),
  ].filter((reason) => reason !== false);
}
