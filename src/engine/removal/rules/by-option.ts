import { syncOption } from '../../sync/rules/sync-options.ts';
import { leavesApp, type Objection, type RemovalFacts } from './types.ts';

function valuesOf(name: 'Prune' | 'Delete', { options, live, target }: RemovalFacts): (string | undefined)[] {
  return [live, ...(target ? [target] : [])].map((object) => syncOption(name, options, object));
}

/**
 * `Prune=false` blocks a prune, and `Delete=false` blocks a cascade. Any value other than `true` and `confirm` counts
 * as `false`, so that a typo cannot delete the resource.
 */
export function keptByOption(facts: RemovalFacts): Objection | undefined {
  if (!leavesApp(facts.cause)) return undefined;
  const name = facts.cause === 'cascade' ? 'Delete' : 'Prune';
  const value = valuesOf(name, facts).find(
    (text) => text !== undefined && !['true', 'confirm'].includes(text),
  );
  return value === undefined
    ? undefined
    : { kind: 'keep', reason: 'option', message: `it has ${name}=${value}` };
}

/** `Prune=confirm` applies to prunes and, as in Argo CD, to cascades. `Delete=confirm` applies only to cascades. */
export function needsConfirmation(facts: RemovalFacts): Objection | undefined {
  const { cause, confirmed, live, flagged, target } = facts;
  if (!leavesApp(cause) || confirmed(live)) return undefined;
  const values = [...valuesOf('Prune', facts), ...(cause === 'cascade' ? valuesOf('Delete', facts) : [])];
  return values.includes('confirm') || (flagged && target === undefined)
    ? { kind: 'confirm', reason: 'option', message: 'its deletion must be confirmed' }
    : undefined;
}
