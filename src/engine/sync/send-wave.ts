import { setTimeout as sleep } from 'node:timers/promises';
import { messageOf } from '../../messages/errors.ts';
import { describeKey, keyOf, type KubeObject, versionedKeyOf } from '../../model/object.ts';
import type { Project } from '../../model/project.ts';
import { hasFailed } from '../../state/results.ts';
import type { StepContext } from '../context.ts';
import { eachOf } from '../destination/live.ts';
import { appliedMessage, applyResource, hookOutcome, resourceOutcome } from './apply.ts';
import type { Hold } from './attempt.ts';
import { ensureHook } from './hooks.ts';
import type { OpenWave } from './open-wave.ts';
import { carryOutPrune, judgePrunes, pruneHold } from './prune.ts';
import { isRefusal, type LastTry } from './refusals.ts';
import { isHook } from './rules/hooks.ts';
import { kindDefinedBy, kindText } from '../plan/rules/waves.ts';
import { failure, resultOf, resultOfKey, type TaskOutcome, type TaskResult } from './rules/task-results.ts';
import { confirmPrunes } from '../confirmation/prunes.ts';
import { confirmRecreates } from '../confirmation/recreates.ts';
import { RecreateHeld } from '../../apply/recreate.ts';

/** Bounds the wait for the API server to serve the kind of a CRD that this wave has just created. */
const SERVED_WITHIN_MS = 6000;

/** The part of a wave that one step has sent. `tasks` is keyed by entry number: prunes first, then applies. */
export interface Sending {
  readonly tasks: Map<number, TaskResult>;
  /** `hold` or `error` says why the step stopped before the end of the wave. */
  hold?: Hold;
  error?: unknown;
}

async function untilServed(
  context: StepContext,
  { attempt, wave }: OpenWave,
  object: KubeObject,
): Promise<void> {
  if (!wave.apply.some((other) => kindDefinedBy(other) === kindText(object))) return;
  for (let pauseMs = 50; pauseMs < SERVED_WITHIN_MS; pauseMs *= 2) {
    if (await attempt.dest.client.resourceOf(versionedKeyOf(object))) return;
    await sleep(pauseMs, undefined, { signal: context.scope.signal });
  }
}

/** Applies one resource or hook. Returns undefined while an earlier object with its name is still being deleted. */
async function applyEntry(
  context: StepContext,
  open: OpenWave,
  object: KubeObject,
): Promise<TaskOutcome | undefined> {
  const { dest } = open.attempt;
  // The write must be recorded even if the health check fails. The next step checks the health again.
  const unjudged = (message: string): TaskOutcome => ({ status: 'Synced', hookPhase: 'Running', message });
  if (isHook(object)) {
    const live = await ensureHook(context, dest, object, { ...open.plan, confirm: open.confirm });
    const outcome = live && (await hookOutcome(context, dest, live).catch(() => unjudged('created')));
    return outcome && { ...outcome, change: 'ran' };
  }
  const applied = await applyResource(context, dest, object, open);
  if (applied === undefined) return undefined;
  const message = appliedMessage(applied);
  const outcome: TaskOutcome = open.awaits
    ? await resourceOutcome(context, dest, applied.object, message).catch(() => unjudged(message))
    : { status: 'Synced', hookPhase: 'Succeeded', message };
  return { ...outcome, change: applied.action === 'unchanged' ? undefined : applied.action };
}

/**
 * Sends the entries of a wave that have not been sent yet: first the prunes, then the applies, kind by kind. If it
 * has to stop early, it still finishes each write in flight and returns its result.
 */
export async function sendWave(
  context: StepContext,
  open: OpenWave,
  project: Project,
  tries: LastTry,
): Promise<Sending> {
  const { attempt, plan, wave, before } = open;
  const sending: Sending = { tasks: new Map() };
  const sent = new Set(before.sent);
  const unconfirmed: RecreateHeld[] = [];
  const hasStopped = (): boolean => sending.error !== undefined || context.permit.mustYield();
  const orResult = (work: Promise<TaskOutcome | undefined>): Promise<TaskOutcome | undefined> =>
    work.catch((error: unknown) => {
      if (error instanceof RecreateHeld) unconfirmed.push(error);
      else if (isRefusal(error, tries)) return failure(messageOf(error));
      else sending.error ??= error;
      return undefined;
    });

  async function prune(): Promise<void> {
    const numbers = new Map(
      wave.prune.flatMap((task, entry) => (sent.has(entry) ? [] : [[task, entry] as const])),
    );
    const judged = await judgePrunes(context, attempt, { plan, project }, [...numbers.keys()]);
    sending.hold =
      (await confirmPrunes(context, attempt, { plan, project, wave }, judged)) ?? pruneHold(judged);
    await eachOf(sending.hold ? [] : judged, async (each) => {
      const { task } = each;
      if (hasStopped()) return;
      const done = await orResult(carryOutPrune(attempt.dest, each, open));
      if (done) sending.tasks.set(numbers.get(task) ?? -1, resultOfKey(task, wave.phase, done));
    });
  }

  async function apply({ object, entry }: { object: KubeObject; entry: number }): Promise<void> {
    // If Argo CD began this operation, it may already have run the hook and recorded a result.
    const earlier = isHook(object) ? open.recorded(keyOf(object)) : undefined;
    if (earlier) return void sending.tasks.set(entry, { result: earlier });
    if (hasStopped()) return;
    const outcome = await orResult(applyEntry(context, open, object));
    const message = `waiting for the earlier ${describeKey(keyOf(object))} to be deleted`;
    if (outcome) sending.tasks.set(entry, resultOf(object, wave.phase, outcome));
    else if (sending.error === undefined) sending.hold = { waiting: 'resources', message, brief: true };
  }

  try {
    await prune();
    if ([...sending.tasks.values()].some(({ result }) => hasFailed(result))) return sending;
    if (sending.hold) return sending;
    const kinds = new Map<string, { object: KubeObject; entry: number }[]>();
    for (const [index, object] of wave.apply.entries()) {
      const entry = wave.prune.length + index;
      if (!kinds.has(kindText(object))) kinds.set(kindText(object), []);
      if (!sent.has(entry)) kinds.get(kindText(object))?.push({ object, entry });
    }
    for (const entries of kinds.values()) {
      if (sending.hold || hasStopped()) break;
      if (entries[0]) await untilServed(context, open, entries[0].object);
      await eachOf(entries, apply);
    }
    if (unconfirmed.length > 0 || !hasStopped())
      sending.hold = (await confirmRecreates(context, attempt, unconfirmed)) ?? sending.hold;
  } catch (error) {
    sending.error ??= error;
  }
  return sending;
}
