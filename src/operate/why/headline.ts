import { shortRevisions } from '../../messages/phrases.ts';
import { revisionsOf } from '../../model/target.ts';
import { ConditionType } from '../../state/conditions.ts';
import { resourceViews } from '../resources.ts';
import { buildTree } from '../tree.ts';
import { broken, drifted, erring, settling, skipped, uncompared } from './of-comparison.ts';
import { deleting, failedSync, syncing, unconfirmed } from './of-operation.ts';
import { conditionOf, type Headline, type HeadlineFacts, type Rule } from './rule.ts';

export type { Headline, HeadlineFacts };

/** A Deployment's default progress deadline. Other kinds, and syncs, have none and would be busy for ever. */
const STALLED_MS = 600_000;

/** Whoever sees a failure must not wait for a remedy that a window keeps from coming. */
function withWindow(rule: Rule): Rule {
  return (facts) => {
    const found = rule(facts);
    return found && conditionOf(facts.app, ConditionType.syncWindow)
      ? { ...found, sentence: `${found.sentence} A sync window holds its automated sync or rollback.` }
      : found;
  };
}

/** The most decisive first. */
const RULES = [
  skipped,
  unconfirmed,
  deleting,
  syncing,
  erring,
  withWindow(failedSync),
  withWindow(broken),
  uncompared,
  drifted,
  settling,
];

export function headlineOf(facts: HeadlineFacts): Headline {
  const { app, nowMs } = facts;
  const tree = facts.tree ?? buildTree(resourceViews(app, false), []);
  for (const rule of RULES) {
    const found = rule({ ...facts, tree });
    if (found === undefined) continue;
    const isStalled = found.urgency === 'busy' && nowMs - Date.parse(found.since ?? '') > STALLED_MS;
    return isStalled ? { ...found, urgency: 'waiting' } : found;
  }
  const sentence = `Synced and Healthy at ${shortRevisions(revisionsOf(app.status?.sync))}.`;
  return { urgency: 'fine', sentence, since: app.status?.health?.lastTransitionTime };
}
