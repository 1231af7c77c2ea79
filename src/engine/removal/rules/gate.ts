import { keptByOption, needsConfirmation } from './by-option.ts';
import { controlledByAnother } from './controlled.ts';
import { protectsData, wantedByAnother } from './data.ts';
import { keptByHelm, markedToStay } from './marks.ts';
import { stillNeeded } from './still-needed.ts';
import type { Objection, RemovalFacts, RemovalRule } from './types.ts';

/**
 * As in Argo CD, a cascade never deletes a CRD. An app that manages itself is removed by its last finalizer instead.
 */
const outlivesCascade: RemovalRule = ({ cause, live, app }) => {
  if (cause !== 'cascade') return undefined;
  if (live.kind === 'CustomResourceDefinition')
    return { kind: 'keep', reason: 'definition', message: 'a CRD is never deleted with its Application' };
  return live.metadata.uid === app.metadata.uid
    ? { kind: 'keep', reason: 'itself', message: 'it is the Application itself' }
    : undefined;
};

const RULES: readonly RemovalRule[] = [
  outlivesCascade,
  keptByOption,
  keptByHelm,
  controlledByAnother,
  wantedByAnother,
  stillNeeded,
  protectsData,
  markedToStay,
  needsConfirmation,
];

/** Runs all rules and returns the strongest objection: keep, then confirm, then wait. Undefined allows the deletion. */
export function objectionTo(facts: RemovalFacts): Objection | undefined {
  const objections = RULES.flatMap((rule) => rule(facts) ?? []);
  const first = (wanted: Objection['kind']): Objection | undefined =>
    objections.find(({ kind }) => kind === wanted);
  return first('keep') ?? first('confirm') ?? first('wait');
}
