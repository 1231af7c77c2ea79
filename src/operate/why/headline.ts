import { shortRevisions } from '../../messages/phrases.ts';
import { revisionsOf } from '../../model/target.ts';
import { ConditionType } from '../../state/conditions.ts';
import { holdOf } from '../../state/hold.ts';
import { resourceViews } from '../inspect/resources.ts';
import { buildTree } from '../inspect/tree.ts';
import { broken, drifted, hasError, settling, skipped, uncompared } from './of-comparison.ts';
import { deleting, failedSync, syncing, unconfirmed } from './of-operation.ts';
import { conditionOf, type Headline, type HeadlineFacts, type Rule } from './rule.ts';

export type { Headline, HeadlineFacts };

/**
 * A Deployment's default progress deadline. It is applied to other kinds and to syncs too, which have no
 * deadline and would count as busy forever.
 */
const STALLED_MS = 600_000;

/** Mentions a blocking sync window, so that nobody waits for an automatic fix that cannot run. */
function withWindow(rule: Rule): Rule {
  return (facts) => {
    const found = rule(facts);
    return found && conditionOf(facts.app, ConditionType.syncWindow)
      ? { ...found, sentence: `${found.sentence} A sync window blocks the automated sync or rollback.` }
      : found;
  };
}

/** Puts an active hold in front of the headline. */
function withHold(headline: Headline, { app, nowMs }: HeadlineFacts): Headline {
  const hold = holdOf(app, nowMs);
  if (hold === undefined) return headline;
  const urgency = headline.urgency === 'fine' ? 'drifted' : headline.urgency;
  return { ...headline, urgency, sentence: `${hold.message.replace(/\.?$/, '.')} ${headline.sentence}` };
}

/** In order of priority: the first rule that matches gives the headline. */
const RULES = [
  skipped,
  unconfirmed,
  deleting,
  syncing,
  hasError,
  withWindow(failedSync),
  withWindow(broken),
  uncompared,
  drifted,
  settling,
];

export function headlineOf(facts: HeadlineFacts): Headline {
  return withHold(mostDecisive(facts), facts);
}

function mostDecisive(facts: HeadlineFacts): Headline {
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
