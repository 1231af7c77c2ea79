import { digestOf } from '../../formats/digest.ts';
import { InputError } from '../../messages/errors.ts';
import type { Moment } from '../../model/event.ts';
import { recordOf } from '../../state/app-record.ts';
import type { Told } from '../events/rules/entries.ts';
import { appAt, momentOf } from '../events/rules/moment.ts';
import { isApp, type Subject } from '../events/rules/outbox.ts';
import type { Delivery, Ledger } from './ledger.ts';
import { renderMessage } from './message.ts';
import { mergeNotified } from './notified.ts';
import { type Scene, type Stage, variablesOf } from './scene.ts';
import { type Verdict, verdictOf, type Watched } from './triggers.ts';

/** Argo CD keeps the same number. */
const MOST_NOTIFIED = 100;
/** Triggers wait this long at most for the comparison that follows a sync. */
const COMPARED_WITHIN_MS = 120_000;

/** A message that will never be delivered. */
export type Undelivered = Pick<Delivery, 'key' | 'trigger' | 'service' | 'recipient'> & {
  readonly error: string;
};

export interface Judgement {
  readonly ledger: Ledger;
  readonly undelivered: readonly Undelivered[];
}

/** Whether the status still shows the previous release's health, as it does from a sync's end to the next comparison. */
export function isLagging({ metadata }: Subject, { uncompared, operation }: Moment, nowMs: number): boolean {
  return (
    uncompared === true &&
    !metadata.deletionTimestamp &&
    nowMs - Date.parse(operation?.finishedAt ?? '') < COMPARED_WITHIN_MS
  );
}

export function presentMoment(subject: Subject): Moment | undefined {
  if (!isApp(subject)) return undefined;
  const { compared, uncompared } = recordOf(subject);
  return { ...momentOf(subject), inputs: compared?.inputs, uncompared };
}

/** Evaluates the triggers at each event in turn, and then on the current app or set, `now`, if it still exists. */
export function judge(
  stage: Stage,
  watched: readonly Watched[],
  stored: Ledger,
  events: readonly Told[],
  now: Scene | undefined,
): Judgement {
  const latest = now?.subject ?? events.at(-1)?.subject ?? stored.subject;
  const { ledger, toldUntilMs } = mergeNotified(stored, latest);
  const notified = new Map(Object.entries(ledger.notified));
  const queue = [...ledger.queue];
  const undelivered: Undelivered[] = [];
  let { release } = ledger;

  /** Queues a message if the condition has just become true. */
  function take({ holds, key: name, isOnce, condition, ...to }: Verdict, scene: Scene): void {
    if (!holds) return void notified.delete(name);
    if (notified.has(name)) return;
    if (isOnce || !condition.isPerEvent) notified.set(name, Math.floor(scene.nowMs / 1000));
    // A `oncePer` message has the same key whenever it is made, so a repeat after a lost ledger can be recognised.
    const key = digestOf([latest.metadata.uid, name, isOnce || (scene.event?.id ?? scene.nowMs)]);
    try {
      const message = renderMessage(stage.settings, condition.send, to, variablesOf(stage, scene));
      queue.push({ ...to, key, queuedAtMs: now?.nowMs ?? scene.nowMs, message });
    } catch (error) {
      if (!(error instanceof InputError)) throw error;
      undelivered.push({ ...to, key, error: error.message });
    }
  }

  /** Evaluates the triggers that read the app's state. `oncePer` sees the first revision that had the app's current inputs. */
  function judgeState(scene: Scene, moment: Moment): void {
    const { subject, nowMs } = scene;
    const conditions = watched.filter(({ condition }) => !condition.isPerEvent);
    if (!isApp(subject) || conditions.length === 0 || isLagging(subject, moment, nowMs)) return;
    const { inputs, sync } = moment;
    const isKnown = inputs !== undefined && sync !== undefined && sync.status !== 'Unknown';
    if (isKnown && inputs !== release?.inputs)
      release = { inputs, revision: sync.revision, revisions: sync.revisions };
    const first = isKnown ? { ...sync, revision: release?.revision, revisions: release?.revisions } : sync;
    const variables = variablesOf(stage, scene);
    const verdictsWith = (operation: Moment['operation']): Verdict[] => {
      const forOncePer = variablesOf(stage, {
        ...scene,
        subject: appAt(subject, { sync: first, health: moment.health, operation }),
      });
      return conditions.map((each) => verdictOf(each, variables, nowMs, forOncePer));
    };
    // So does an operation at the newest commit, such as a self-heal, and one that has not resolved its revision yet.
    const { operation } = moment;
    const isAtNewest =
      operation &&
      first?.revision &&
      !operation.revisions?.length &&
      (operation.revision || sync?.revision) === sync?.revision;
    const counted =
      isAtNewest && operation.revision !== first.revision
        ? { ...operation, revision: first.revision }
        : operation;
    for (const verdict of verdictsWith(counted)) take(verdict, scene);
    if (counted === operation) return;
    // After the next commit, `oncePer` sees the operation's real revision again, so mark that as sent too.
    for (const { key, isOnce } of verdictsWith(operation))
      if (isOnce && !notified.has(key)) notified.set(key, Math.floor(nowMs / 1000));
  }

  const unjudged = events.filter(
    ({ event }) => event.time > ledger.judgedThrough && event.action !== 'notify',
  );
  for (const [index, { subject, event }] of unjudged.entries()) {
    const at = (moment: Moment | undefined): Scene => ({
      subject: moment && isApp(subject) ? appAt(subject, moment) : subject,
      nowMs: Date.parse(event.time),
      event,
    });
    const scene = at(unjudged.slice(index).find((later) => later.event.moment)?.event.moment);
    const perEvent = watched.filter(({ condition }) => condition.isPerEvent);
    const variables = perEvent.length > 0 ? variablesOf(stage, scene) : new Map();
    for (const each of perEvent) take(verdictOf(each, variables, scene.nowMs), scene);
    const { moment } = event;
    if (moment === undefined || scene.nowMs < toldUntilMs) continue;
    const earlier = { ...moment, operation: moment.replaced, uncompared: undefined };
    if (moment.replaced) judgeState(at(earlier), earlier);
    judgeState(scene, moment);
  }
  const present = now && presentMoment(now.subject);
  if (now && present) judgeState(now, present);

  const kept = [...notified]
    .toSorted(([, a], [, b]) => a - b)
    .slice(-Math.max(MOST_NOTIFIED, 3 * watched.length));
  const judgedThrough = unjudged.at(-1)?.event.time ?? ledger.judgedThrough;
  return {
    ledger: { ...ledger, judgedThrough, release, queue, notified: Object.fromEntries(kept) },
    undelivered,
  };
}
