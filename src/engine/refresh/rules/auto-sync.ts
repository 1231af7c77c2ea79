import type { Application, ResourceStatus } from '../../../model/application.ts';
import { formatDuration } from '../../../formats/duration.ts';
import { describeKey } from '../../../model/object.ts';
import type { Operation } from '../../../model/operation.ts';
import type { InheritedSettings } from '../../../model/settings.ts';
import { shortRevisions } from '../../../messages/phrases.ts';
import { ConditionType, type Problem, someOf } from '../../../state/conditions.ts';
import type { RecordedAttempt } from '../../../state/record-schema.ts';

export type AutoSyncDecision =
  | { readonly kind: 'sync'; readonly reason: string; readonly operation: Operation }
  | { readonly kind: 'wait'; readonly reason: string; readonly untilMs: number }
  | { readonly kind: 'none'; readonly reason: string; readonly problem?: Problem };

export interface AutoSyncFacts {
  readonly app: Application;
  readonly revisions: readonly string[];
  readonly outOfSync: boolean;
  readonly resources: readonly ResourceStatus[];
  /** The resources whose differences a sync could fix. */
  readonly actionable: readonly ResourceStatus[];
  /** The last attempt, if it was for the current target. */
  readonly attempt: RecordedAttempt | undefined;
  readonly nowMs: number;
  readonly inherited?: InheritedSettings;
}

const DEFAULT_RETRY = { limit: 5 };
const MOST_NAMED_RESOURCES = 200;
const FIRST_HEAL_BACKOFF_MS = 2000;
const LONGEST_HEAL_BACKOFF_MS = 300_000;
/** If nothing drifts for this long after the backoff, the count of self-heals starts again. */
const HEAL_COOLDOWN_MS = 30_000;

export function isAutomated(app: Application): boolean {
  const automated = app.spec.syncPolicy?.automated;
  return automated !== undefined && automated.enabled !== false;
}

/**
 * The backoff before a self-heal: 0 for the first, then 2 s, 6 s, 18 s and so on up to five minutes. Argo
 * CD's own self-heal parameters override these values.
 */
function healBackoffMs(heals: number, inherited: InheritedSettings = {}): number {
  const { healFirstPauseMs: first = FIRST_HEAL_BACKOFF_MS, healPauseFactor: factor = 3 } = inherited;
  const { healLongestPauseMs: longest = LONGEST_HEAL_BACKOFF_MS } = inherited;
  return heals === 0 || first === 0 ? 0 : Math.min(first * Math.max(factor, 1) ** (heals - 1), longest);
}

export function selfHeal(
  facts: Pick<AutoSyncFacts, 'actionable' | 'nowMs' | 'inherited'>,
  attempt: Pick<RecordedAttempt, 'finishedAt' | 'heals'>,
  base: Operation,
): AutoSyncDecision {
  const finishedMs = Date.parse(attempt.finishedAt);
  const counted = attempt.heals ?? 0;
  const dueMs = finishedMs + healBackoffMs(counted, facts.inherited);
  const drifted = someOf(facts.actionable.map(describeKey));
  if (counted > 0 && facts.nowMs < dueMs) {
    const reason = `${drifted} drifted again after self-heal ${counted}; backing off for ${formatDuration(healBackoffMs(counted, facts.inherited))}`;
    return { kind: 'wait', reason, untilMs: dueMs };
  }
  const heals = facts.nowMs > dueMs + HEAL_COOLDOWN_MS ? 0 : counted;
  const resources = facts.actionable.map(({ group, kind = '', name = '', namespace }) => ({
    group,
    kind,
    name,
    namespace,
  }));
  const sync = {
    ...base.sync,
    autoHealAttemptsCount: heals + 1,
    ...(resources.length <= MOST_NAMED_RESOURCES ? { resources } : {}),
  };
  return { kind: 'sync', reason: `self-heal of ${drifted}`, operation: { ...base, sync } };
}

export function decideAutoSync(facts: AutoSyncFacts): AutoSyncDecision {
  const { app, attempt, actionable } = facts;
  const policy = app.spec.syncPolicy;
  const revision = shortRevisions(facts.revisions);
  if (!facts.outOfSync) return { kind: 'none', reason: 'nothing to sync' };
  if (!isAutomated(app)) return { kind: 'none', reason: 'automated sync is off' };
  const { prune = false, selfHeal: heals = false } = policy?.automated ?? {};
  const hasDifferences = facts.resources.some((resource) => resource.status === 'OutOfSync');
  if (hasDifferences && actionable.length === 0) {
    return {
      kind: 'none',
      reason: 'the only differences are resources that may not be pruned or are already being deleted',
    };
  }
  if (wouldWipeOut(app, facts.resources)) {
    const reason = `Skipping sync attempt to ${revision}: auto-sync will wipe out all resources (set allowEmpty to permit it)`;
    return { kind: 'none', reason, problem: { type: ConditionType.sync, message: reason } };
  }
  const operation: Operation = {
    sync: { prune, syncOptions: policy?.syncOptions },
    initiatedBy: { automated: true },
    retry: policy?.retry ?? DEFAULT_RETRY,
  };
  if (attempt === undefined) return { kind: 'sync', reason: `automated sync to ${revision}`, operation };
  if (attempt.phase !== 'Succeeded') {
    const reason = `Failed last sync attempt to ${revision}: ${attempt.message ?? ''}`;
    return { kind: 'none', reason, problem: { type: ConditionType.sync, message: reason } };
  }
  // If pruning was turned on after the last sync, prune now, even with self-heal off.
  const owesPrune = prune && attempt.automated && !attempt.prune && attempt.kind !== 'heal';
  if (!heals && !(owesPrune && actionable.every((resource) => resource.requiresPruning))) {
    return { kind: 'none', reason: `${revision} was synced already, and self-heal is off` };
  }
  return selfHeal(facts, attempt, operation);
}

/** Whether an automated sync would prune every resource of an app that lacks `allowEmpty`. */
export function wouldWipeOut({ spec }: Application, resources: readonly ResourceStatus[]): boolean {
  const { prune = false, allowEmpty = false } = spec.syncPolicy?.automated ?? {};
  const managed = resources.filter((resource) => resource.hook !== true);
  return prune && !allowEmpty && managed.length > 0 && managed.every((resource) => resource.requiresPruning);
}
