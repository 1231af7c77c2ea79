import type { Application } from '../../model/application.ts';
import { keyOf, keyText, type KubeObject } from '../../model/object.ts';
import type { StepContext } from '../context.ts';
import { eachOf } from '../destination/live.ts';
import { isCustomKind } from '../health/rules/index.ts';
import type { AppDestination } from '../destination/open.ts';
import { listApps } from './applications.ts';
import { lossWithApps, sumOf } from './child-apps.ts';
import { findClaims } from './claims.ts';
import { contentsOf, isRemovedToo } from './contents.ts';
import { movedChildDoubt } from './moved-children.ts';
import { once } from './once.ts';
import { objectionTo } from './rules/gate.ts';
import {
  deletesItsClaims,
  deploysResources,
  isNamespace,
  isRunningWorkload,
  isVolume,
} from './rules/kinds.ts';
import { takesAlong } from './rules/still-needed.ts';
import { leavesApp, type Objection, type RemovalFacts } from './rules/types.ts';
import { findWants, unreadableAmong } from './wants.ts';
import type { Gate, Loss, Removal, Verdict } from './types.ts';

export const HOOK_REMOVAL: Removal = {
  cause: 'hook',
  options: [],
  confirmed: () => false,
  includes: () => false,
};

function factsOf({ app }: AppDestination, live: KubeObject, removal: Removal): RemovalFacts {
  const { cause, options, confirmed, targets } = removal;
  const id = keyText(keyOf(live));
  const flagged =
    cause === 'cascade' &&
    app.status?.resources?.some((entry) => entry.requiresDeletionConfirmation && keyText(entry) === id);
  return { cause, options, confirmed, app, live, target: targets?.get(id), flagged };
}

/** A reason to ask before pruning a Namespace, CRD or PersistentVolume: it has claims that the sync does not prune. */
function unprunedClaimsDoubt(
  dest: AppDestination,
  removal: Removal,
  claims: readonly KubeObject[] | undefined,
): string | undefined {
  if (claims === undefined) return 'its claims cannot be listed';
  return claims.every((claim) => isRemovedToo(dest, removal, claim))
    ? undefined
    : 'no commit removed that data';
}

/** What the gate of a child app's cascade inherits from the gate of its parent. */
interface Parent {
  readonly allApps: () => Promise<readonly Application[]>;
  /** The UIDs of the child apps visited so far. They stop the recursion when apps manage each other in a cycle. */
  readonly path: readonly (string | undefined)[];
}

/** What deleting an Application or an ApplicationSet would destroy, as judged by the gate of each resulting cascade. */
export async function lossWithChild(
  context: StepContext,
  live: KubeObject,
  { allApps, path }: Parent,
): Promise<Loss> {
  if (path.includes(live.metadata.uid)) return sumOf([]);
  return lossWithApps(context, live, await allApps(), (dest) => {
    const options = dest.app.spec.syncPolicy?.syncOptions ?? [];
    const cascade: Removal = { cause: 'cascade', options, confirmed: () => true, includes: () => true };
    const gate = openGate(context, dest, cascade, { allApps, path: [...path, live.metadata.uid] });
    return async (object) => (await gate(object)).loss;
  });
}

/** Opens the gate that every deletion must pass. It gathers the facts about an object, and `rules/gate.ts` decides. */
export function openGate(
  context: StepContext,
  dest: AppDestination,
  removal: Removal,
  parent?: Parent,
): Gate {
  const { cause, forReport } = removal;
  const allApps = parent?.allApps ?? once(() => listApps(context));
  const claimsWith = findClaims(dest);
  const wants = findWants(context, dest, allApps);

  async function dataOf(live: KubeObject, claims: readonly KubeObject[] | undefined): Promise<Loss> {
    const key = keyOf(live);
    // A real cascade does not look into its child apps, because each child's own cascade asks the gate later.
    if (deploysResources(key) && !forReport && (cause !== 'cascade' || parent))
      return lossWithChild(context, live, { allApps, path: parent?.path ?? [] });
    // If claims cannot be listed, assume that a Namespace, or a StatefulSet that deletes its claims, has some.
    const isData = isVolume(key) || (claims === undefined && (isNamespace(key) || deletesItsClaims(live)));
    return {
      data: [...(isData ? [key] : []), ...(claims ?? []).map(keyOf)],
      stopsWorkload: isRunningWorkload(live),
    };
  }

  async function judge(live: KubeObject): Promise<Verdict> {
    const key = keyOf(live);
    const early = factsOf(dest, live, removal);
    const verdict = (facts: RemovalFacts, loss: Loss): Verdict => {
      const objection = objectionTo(facts);
      return { objection, loss: objection?.kind === 'keep' ? sumOf([]) : loss };
    };
    // Skip the expensive lookups if the object's own metadata already decides.
    if (objectionTo(early)?.kind === 'keep' || live.metadata.deletionTimestamp)
      return verdict(early, sumOf([]));

    const isContainer = takesAlong(live) !== undefined || live.kind === 'PersistentVolume';
    const mayOwnClaims = !forReport || isContainer || deletesItsClaims(live) || isCustomKind(key);
    const claims = mayOwnClaims ? await claimsWith(live) : [];
    const loss = await dataOf(live, claims);
    const holdsData = loss.data.length > 0;
    const known = { ...early, data: loss.data };
    if (cause === 'recreate') return verdict(known, loss);

    const asksOthers = !forReport && leavesApp(cause);
    const places = [key, ...(claims ?? []).map(keyOf)];
    const stakes = holdsData ? 'data' : isContainer || deploysResources(key) ? 'contents' : 'itself';
    const wantedByApps = asksOthers
      ? [...new Set((await eachOf(places, (it) => wants.around(it, stakes))).flat())]
      : [];
    const heir = wantedByApps.find(({ keys }) => keys.has(keyText(key)));
    if (heir) return verdict({ ...early, heir }, loss);

    const contents = await contentsOf(context, dest, live, {
      removal,
      claims: claims ?? [],
      wantedByApps,
      gate,
      allApps,
    });
    if (!holdsData || !asksOthers) return verdict({ ...known, contents }, loss);

    const isPrune = cause === 'prune';
    const doubt =
      (isPrune && isContainer ? unprunedClaimsDoubt(dest, removal, claims) : undefined) ??
      (await removal.doubt?.(live)) ??
      (deploysResources(key)
        ? await movedChildDoubt(dest, live, wantedByApps, await allApps())
        : undefined) ??
      unreadableAmong(wantedByApps);
    const stillWanted = isPrune && (await wants.own()).keys.has(keyText(key));
    return verdict({ ...known, contents, doubt, stillWanted }, loss);
  }

  const gate: Gate = once(judge, (live) => `${keyText(keyOf(live))} ${live.metadata.resourceVersion}`);
  return gate;
}

/** Why one live object may not be deleted now, if it may not. */
export async function judgeRemoval(
  context: StepContext,
  dest: AppDestination,
  live: KubeObject,
  removal: Removal,
): Promise<Objection | undefined> {
  return (await openGate(context, dest, removal)(live)).objection;
}
