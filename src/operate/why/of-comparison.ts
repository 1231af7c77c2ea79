import { skipsReconciling } from '../../engine/refresh/rules/app-events.ts';
import { isAutomated } from '../../engine/refresh/rules/auto-sync.ts';
import { shortRevisions } from '../../messages/phrases.ts';
import type { Condition, ResourceStatus } from '../../model/application.ts';
import { Annotation } from '../../model/names.ts';
import { revisionsOf, statusMatchesSpec } from '../../model/target.ts';
import { ConditionType, someOf } from '../../state/conditions.ts';
import type { Urgency } from './attention.ts';
import { suggestsRollback } from '../actions/rollback.ts';
import { conditionOf, type Headline, type Rule } from './rule.ts';
import { named, troubleIn } from './trouble.ts';

const ERRORS: Readonly<Record<string, string>> = {
  [ConditionType.invalidSpec]: 'The spec is not valid.',
  [ConditionType.comparison]: 'The app cannot be compared with its source.',
  [ConditionType.dependency]: 'The dependencies of the app cannot be met.',
  [ConditionType.sync]: 'Automated sync has stopped.',
};

function quoting(condition: Condition | undefined, urgency: Urgency, sentence: string): Headline | undefined {
  return condition && { urgency, sentence, detail: condition.message, since: condition.lastTransitionTime };
}

export const skipped: Rule = ({ app }) =>
  skipsReconciling(app)
    ? { urgency: 'drifted', sentence: `The controller skips this app: it has ${Annotation.skipReconcile}.` }
    : undefined;

export const hasError: Rule = ({ app }) => {
  const error = app.status?.conditions?.find(
    ({ type }) => type.endsWith('Error') && type !== ConditionType.sync,
  );
  return quoting(error, 'failing', ERRORS[error?.type ?? ''] ?? `The app has the condition ${error?.type}.`);
};

export const broken: Rule = ({ app, tree }) => {
  const { status, lastTransitionTime: since } = app.status?.health ?? {};
  const trouble = troubleIn(tree.filter(({ hook }) => !hook));
  if (status === 'Healthy' || !(trouble?.isBroken || status === 'Degraded')) return undefined;
  const remedy = suggestsRollback(app) ? 'rollback' : undefined;
  return {
    urgency: 'failing',
    sentence: `${trouble?.clause ?? 'The app is Degraded'}.`,
    ...trouble?.told,
    since,
    remedy,
  };
};

export const uncompared: Rule = ({ app }) => {
  if (statusMatchesSpec(app)) return undefined;
  return app.status?.sync
    ? { urgency: 'busy', sentence: 'The spec has changed, and no worker has compared the app since.' }
    : {
        urgency: 'busy',
        sentence: 'No worker has reconciled this app yet.',
        since: app.metadata.creationTimestamp,
      };
};

const inRollout: Rule = ({ app, rollout }) => {
  const own = rollout?.steps.find((step) =>
    step.applications.some((it) => it.application === app.metadata.name),
  );
  if (!rollout || !own || rollout.phase === 'Complete') return undefined;
  if (rollout.toRevert || rollout.phase === 'Undone')
    return {
      urgency: 'drifted',
      sentence: `The rollout of ${rollout.name} was undone.`,
      detail: rollout.message,
      remedy: 'rollout',
    };
  const common = { detail: rollout.message, remedy: 'rollout' } as const;
  const subject = `step ${own.step} of the rollout of ${rollout.name}`;
  if (own.phase === 'AwaitingApproval')
    return { urgency: 'waiting', sentence: `Someone must approve ${subject}.`, remedy: 'rollout' };
  const moves = rollout.phase === 'Progressing' || rollout.phase === 'Soaking';
  return {
    ...common,
    urgency: moves ? 'busy' : 'drifted',
    sentence: `The app waits for its turn in ${subject}.`,
  };
};

function difference(resources: readonly ResourceStatus[], revision: string): string | undefined {
  if (resources.length === 0) return undefined;
  const [are, differ] = resources.length > 1 ? ['are', 'differ'] : ['is', 'differs'];
  const names = someOf(resources.map(named), 2);
  if (resources.every((it) => it.requiresPruning)) return `${names} ${are} no longer in the source`;
  if (resources.every((it) => it.health?.status === 'Missing')) return `${names} ${are} not in the cluster`;
  return `${names} ${differ} from ${revision}`;
}

export const drifted: Rule = (facts) => {
  const { app } = facts;
  const { sync, resources = [] } = app.status ?? {};
  if (sync?.status === 'Synced') return undefined;
  const held =
    quoting(
      conditionOf(app, ConditionType.rolledBack),
      'drifted',
      'The app was rolled back, and stays at that revision.',
    ) ??
    quoting(conditionOf(app, ConditionType.sync), 'failing', ERRORS[ConditionType.sync] ?? '') ??
    quoting(conditionOf(app, ConditionType.syncWindow), 'drifted', 'A sync window blocks the sync.') ??
    quoting(
      conditionOf(app, ConditionType.waitingForDependency),
      'drifted',
      'The app waits for another app.',
    ) ??
    inRollout(facts);
  if (held) return held;
  const differing = resources.filter(({ status, hook }) => status !== 'Synced' && !hook);
  const changed = differing.filter(({ requiresPruning }) => !requiresPruning);
  const what =
    difference(changed.length > 0 ? changed : differing, shortRevisions(revisionsOf(sync))) ??
    `The app is ${sync?.status}`;
  const { prune, selfHeal } = app.spec.syncPolicy?.automated ?? {};
  const deployed = revisionsOf(app.status?.history?.at(-1)).join() === revisionsOf(sync).join();
  const off = [
    !isAutomated(app) && 'automated sync',
    changed.length === 0 && !prune && 'automated pruning',
    deployed && !selfHeal && 'self-heal',
  ].find(Boolean);
  return { urgency: 'drifted', sentence: `${what}${off ? `, and ${off} is off` : ''}.`, remedy: 'sync' };
};

export const settling: Rule = ({ app, tree }) => {
  const { status = 'Unknown', lastTransitionTime: since } = app.status?.health ?? {};
  if (status === 'Healthy') return undefined;
  const trouble = troubleIn(tree.filter(({ hook }) => !hook));
  const urgency = status === 'Progressing' ? 'busy' : status === 'Suspended' ? 'fine' : 'failing';
  return {
    urgency,
    sentence: `${trouble?.clause ?? `The health status is ${status}`}.`,
    ...trouble?.told,
    since,
  };
};
