import pLimit from 'p-limit';
import type { Application } from '../../model/application.ts';
import { type ApplicationSet, SetAnnotation, type SetCondition } from '../../model/applicationset.ts';
import type { KubeObject } from '../../model/object.ts';
import { changeApp } from '../../state/applications.ts';
import { publicMessage, someOf } from '../../state/conditions.ts';
import { askingToRetire, NOT_RETIRING, retirementOf } from '../confirmation/rules/retirement.ts';
import type { StepContext } from '../context.ts';
import { lossWithChild } from '../removal/judge.ts';
import { once } from '../removal/once.ts';
import type { Objection } from '../removal/rules/types.ts';
import type { ChangePlan } from './rules/changes.ts';
import { appsOwnedBy, permissionsOf } from './rules/ownership.ts';
import { isKept, nameDigest } from './rules/record.ts';
import { leavesCluster, newcomerDigests, NEWCOMERS_NOTE, objectionToRetiring } from './rules/retiring.ts';
import { condition } from './rules/status.ts';
import { PARALLEL_WRITES, writeWithRetry, writeMetadata } from './store.ts';
import { disown } from './disown.ts';
import { findNewOwners } from './new-owners.ts';
import { hasGenerator } from './rules/wakes.ts';

export const DELETION_HELD = 'DeletionHeld';
const MOST_NAMED = 20;

/** An app that its set no longer generates but may not delete yet, with the reason. */
export interface Held {
  readonly app: Application;
  readonly objection: Objection;
}

/**
 * Records in an annotation which apps are about to be created while others await deletion. A new app may be a
 * renamed old one, and once it exists nothing else shows that it is new.
 */
export async function noteNewcomers(
  context: StepContext,
  set: ApplicationSet,
  { changes }: ChangePlan,
  live: readonly Application[],
): Promise<ApplicationSet | undefined> {
  const generated = new Set(changes.map(({ app }) => app.metadata.name));
  const leaving = appsOwnedBy(set, live).some(
    (app) => !generated.has(app.metadata.name) && !app.metadata.deletionTimestamp && !isKept(app),
  );
  const before = new Set(newcomerDigests(set));
  const digests = changes.filter(({ kind, app }) => kind === 'create' || before.has(nameDigest(app)));
  const isNeeded = leaving && digests.length > 0 && permissionsOf(set, context.sets).delete;
  const note = isNeeded ? JSON.stringify(digests.map(({ app }) => nameDigest(app))) : undefined;
  if (note === set.metadata.annotations?.[NEWCOMERS_NOTE]) return set;
  return writeWithRetry(context, set, (now) =>
    writeMetadata(context, now, { annotations: { [NEWCOMERS_NOTE]: note ?? null } }),
  );
}

/**
 * Asks the deletion gate about each retired app that is due for deletion. An app that another set or a parent
 * app now defines is handed over instead. An app whose deletion needs confirmation gets an annotation that asks
 * for it.
 */
export async function judgeRetired(
  context: StepContext,
  set: ApplicationSet,
  plan: ChangePlan,
  generated: readonly Application[],
): Promise<{ readonly deletions: readonly Application[]; readonly held: readonly Held[] }> {
  const digests = new Set(newcomerDigests(set));
  const newcomers = generated.filter((app) => digests.has(nameDigest(app)));
  const retiresAll = newcomers.length === generated.length;
  const parent = { allApps: once(() => context.configuration.applications.fresh()), path: [] };
  const newOwnerOf = findNewOwners(context, set, parent.allApps);
  const limit = pLimit(PARALLEL_WRITES);
  const verdicts = await limit.map([...plan.deletions, ...plan.retired.filter(isKept)], async (app) => {
    const newOwner = hasGenerator(set, 'pullRequest') ? undefined : await newOwnerOf(app);
    if (newOwner?.kind === 'adopts') return disown(context, app, newOwner.set).then(() => []);
    const candidates = [...newcomers, ...(newOwner ? [newOwner.successor] : [])];
    const facts = {
      set,
      app,
      newcomers: candidates,
      retiresAll,
      leavesCluster: leavesCluster(set, app, generated),
    };
    const isDoubtful = (candidates.length > 0 || facts.leavesCluster) && !isKept(app);
    const { data } = isDoubtful ? await lossWithChild(context, app as KubeObject, parent) : { data: [] };
    const objection = objectionToRetiring({ ...facts, data, nowMs: Date.now() });
    if (objection?.kind === 'confirm')
      await changeApp(context, app, (latest) => ({ annotations: askingToRetire(latest, objection.message) }));
    return [{ app, objection }];
  });
  const judged = verdicts.flat();
  await limit.map(generated.filter(retirementOf), (app) =>
    changeApp(context, app, () => ({ annotations: NOT_RETIRING })),
  );
  return {
    deletions: judged.filter(({ objection }) => objection === undefined).map(({ app }) => app),
    held: judged.flatMap(({ app, objection }) => (objection ? [{ app, objection }] : [])),
  };
}

/** Builds the `DeletionHeld` condition: which deletions are held, why, and how to unblock them. */
export function heldConditions(held: readonly Held[]): SetCondition[] {
  const advice = {
    confirm: [
      'ConfirmationNeeded',
      `Confirm each with "tiphys app confirm-deletion APP"${held.some(({ objection }) => objection.reason === 'wipe-out') ? `, or annotate the set with ${SetAnnotation.allowEmpty}=true` : ''}.`,
    ],
    wait: ['WaitingForSuccessor', 'No action is needed.'],
    keep: ['MarkedToBeKept', 'Remove that annotation from the app, or delete the app yourself.'],
  } as const;
  const groups = (['confirm', 'wait', 'keep'] as const).flatMap((kind) => {
    const apps = held.filter(({ objection }) => objection.kind === kind);
    if (apps[0] === undefined) return [];
    const names = someOf(
      apps.map(({ app }) => app.metadata.name),
      MOST_NAMED,
    );
    const why = `${apps.length > 1 ? `${apps[0].app.metadata.name}: ` : ''}${apps[0].objection.message}`;
    return [{ reason: advice[kind][0], text: `The set would delete ${names} (${why}). ${advice[kind][1]}` }];
  });
  const message = publicMessage(groups.map(({ text }) => text).join(' '), 4000);
  return groups[0] ? [condition(DELETION_HELD, true, groups[0].reason, message)] : [];
}
