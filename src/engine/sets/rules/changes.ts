import type { Application } from '../../../model/application.ts';
import type { ApplicationSet } from '../../../model/applicationset.ts';
import { awaitsTurn } from '../../rollout/rules/guards.ts';
import { deletesInReverse, stepsOf, stepsSelecting } from '../../rollout/rules/steps.ts';
import { managedDigest, ownedApplication, updatedApplication, type IgnoredPaths } from './managed.ts';
import {
  appsOwnedBy,
  controllerOf,
  ownersWith,
  owningSetName,
  permissionsOf,
  type OperatorPolicy,
} from './ownership.ts';
import { isKept } from './record.ts';

export interface ChangeFacts {
  readonly set: ApplicationSet;
  readonly operator: OperatorPolicy;
  readonly generated: readonly Application[];
  /** False if a generator or a template failed, so that `generated` may lack apps. */
  readonly whole: boolean;
  /** All Applications in the set's namespace, whoever owns them. */
  readonly live: readonly Application[];
  /** Why an app cannot be written, such as an unknown project or cluster. */
  readonly refusal: (app: Application) => string | undefined;
  /** The paths that `ignoreApplicationDifferences` matches, by app name. */
  readonly ignored: ReadonlyMap<string, IgnoredPaths>;
}

export type Change =
  | { readonly kind: 'create'; readonly app: Application }
  | { readonly kind: 'update'; readonly app: Application; readonly live: Application }
  | { readonly kind: 'keep'; readonly app: Application }
  | { readonly kind: 'refuse'; readonly app: Application; readonly message: string };

export interface ChangePlan {
  /** One for each generated app. */
  readonly changes: readonly Change[];
  /** "Retired" apps: those that the set owns but no longer generates. */
  readonly retired: readonly Application[];
  /** The retired apps that are due for deletion. Each must still pass the deletion gate. */
  readonly deletions: readonly Application[];
  /** More apps are to be deleted after `deletions` are gone. */
  readonly deletesMore: boolean;
}

function changeFor(facts: ChangeFacts, generated: Application, live: Application | undefined): Change {
  const { set, operator } = facts;
  const wanted = ownedApplication(set, generated);
  const refuse = (why: string): Change => ({
    kind: 'refuse',
    app: wanted,
    message: `Application ${wanted.metadata.name}: ${why}`,
  });
  const owner = live && controllerOf(live);
  if (live && owner && owningSetName(live) !== set.metadata.name)
    return refuse(`it is already owned by ${owner.kind} ${owner.name}`);
  const refusal = facts.refusal(wanted);
  if (refusal !== undefined) return refuse(refusal);
  if (live === undefined) return { kind: 'create', app: wanted };
  if (live.metadata.deletionTimestamp) return { kind: 'keep', app: live };
  const app = permissionsOf(set, operator).update
    ? updatedApplication(set, operator, { wanted, live }, facts.ignored.get(live.metadata.name))
    : { ...live, metadata: { ...live.metadata, ownerReferences: ownersWith(set, live) } };
  return managedDigest(app) === managedDigest(live)
    ? { kind: 'keep', app: live }
    : { kind: 'update', app, live };
}

/**
 * Which of `doomed` to delete now: all of them, or with `deletionOrder: Reverse` those of the highest step. Apps
 * that no step selects go last.
 */
export function nextToDelete(set: ApplicationSet, doomed: readonly Application[]): readonly Application[] {
  if (!deletesInReverse(set)) return doomed;
  const stepOf = (app: Application): number => stepsSelecting(stepsOf(set), app)[0] ?? 0;
  const last = Math.max(...doomed.map(stepOf));
  return doomed.filter((app) => stepOf(app) === last);
}

export function planChanges(facts: ChangeFacts): ChangePlan {
  const { set, generated } = facts;
  const live = new Map(facts.live.map((app) => [app.metadata.name, app]));
  const changes = generated.map((app) => changeFor(facts, app, live.get(app.metadata.name)));
  const names = new Set(generated.map((app) => app.metadata.name));
  const retired = facts.whole
    ? appsOwnedBy(set, facts.live).filter((app) => !names.has(app.metadata.name))
    : [];
  // Delete nothing while an app is refused: it may be a retired app under a new name.
  const mayDelete =
    permissionsOf(set, facts.operator).delete && changes.every(({ kind }) => kind !== 'refuse');
  const doomed = retired.filter((app) => !isKept(app));
  const due = mayDelete ? nextToDelete(set, doomed) : [];
  const waits = awaitsTurn(set);
  return {
    changes,
    retired,
    deletions: due.filter((app) => !app.metadata.deletionTimestamp && !waits(app)),
    deletesMore: mayDelete && due.length < doomed.length,
  };
}
