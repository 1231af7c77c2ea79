import { z } from 'zod';
import type { Application } from '../../../model/application.ts';
import { type ApplicationSet, SetAnnotation } from '../../../model/applicationset.ts';
import { NOTE_PREFIX } from '../../../model/names.ts';
import type { KubeObject, ResourceKey } from '../../../model/object.ts';
import { parseStoredJson } from '../../../model/schema.ts';
import { retirementConfirmedBy } from '../../confirmation/rules/retirement.ts';
import { objectionTo } from '../../removal/rules/gate.ts';
import { awaitsSuccessor, hasSuccessor, renameDoubt } from '../../removal/rules/successors.ts';
import type { Objection } from '../../removal/rules/types.ts';
import { hasGenerator } from './wakes.ts';

/**
 * Lists the `nameDigest` of each "newcomer": an app that the set created while it had another app to delete. A
 * newcomer may be that app under a new name.
 */
export const NEWCOMERS_NOTE = `${NOTE_PREFIX}newcomers`;

export function newcomerDigests({ metadata }: ApplicationSet): string[] {
  return parseStoredJson(z.array(z.string()), metadata.annotations?.[NEWCOMERS_NOTE]) ?? [];
}

export interface RetirementFacts {
  readonly set: ApplicationSet;
  readonly app: Application;
  readonly newcomers: readonly Application[];
  /** The set generates none of its previous apps. */
  readonly retiresAll: boolean;
  /** The result of `leavesCluster`. */
  readonly leavesCluster: boolean;
  /**
   * The volumes that would be deleted with the app. Looked up only if there are newcomers or `leavesCluster` is
   * true.
   */
  readonly data: readonly ResourceKey[];
  readonly nowMs: number;
}

/**
 * Whether the set deletes apps without confirmation. Pull request apps are short-lived by design, and
 * `tiphys.io/allow-empty` declares the same for any set.
 */
function deletesFreely(set: ApplicationSet): boolean {
  return set.metadata.annotations?.[SetAnnotation.allowEmpty] === 'true' || hasGenerator(set, 'pullRequest');
}

/**
 * Whether a set with a cluster generator has no app left on this app's cluster. One mistyped cluster label is
 * enough to cause that, with no commit to review.
 */
export function leavesCluster(
  set: ApplicationSet,
  app: Application,
  generated: readonly Application[],
): boolean {
  const { server, name } = app.spec.destination;
  return (
    hasGenerator(set, 'clusters', 'clusterDecisionResource') &&
    !generated.some(({ spec: { destination } }) => destination.server === server && destination.name === name)
  );
}

/** Why the set may not delete a retired app now; undefined if it may. */
export function objectionToRetiring(facts: RetirementFacts): Objection | undefined {
  const { set, app, newcomers, data, nowMs } = facts;
  const isConfirmed = retirementConfirmedBy(app) !== undefined;
  const asks = !isConfirmed && !deletesFreely(set);
  const doubt =
    renameDoubt(app, newcomers) ??
    (facts.leavesCluster ? 'the set no longer selects its cluster' : undefined);
  const objection = objectionTo({
    cause: 'retire',
    app,
    live: app as KubeObject,
    options: [],
    confirmed: () => isConfirmed,
    data,
    doubt: asks ? doubt : undefined,
  });
  if (objection?.kind === 'keep') return objection;
  const successor = awaitsSuccessor(app, newcomers, { holdsData: data.length > 0, nowMs });
  if (successor?.kind === 'wait') return successor;
  if (!asks) return objection;
  const message = `ApplicationSet ${set.metadata.name} no longer generates any of the apps that it had`;
  const wipesOut = facts.retiresAll && !hasSuccessor(app, newcomers);
  return wipesOut ? { kind: 'confirm', reason: 'wipe-out', message } : (successor ?? objection);
}
