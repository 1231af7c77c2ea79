import type { Dependencies } from '../../engine/context.ts';
import { eventsOf, type Told } from '../../engine/events/rules/entries.ts';
import { creationEvents, eventRecord } from '../../engine/events/rules/of-app.ts';
import { deletionOf } from '../../engine/events/rules/of-deletion.ts';
import { stamped, type Subject } from '../../engine/events/rules/outbox.ts';
import type { EventStream } from '../../engine/events/stream.ts';
import { presentMoment } from '../../engine/notifications/judge.ts';
import type { Backlog } from '../../engine/notifications/ledger.ts';
import { timestamp } from '../../formats/duration.ts';
import { isTransient } from '../../kube/errors.ts';
import type { Application } from '../../model/application.ts';
import type { RecordedEvent } from '../../model/event.ts';
import { backoff } from '../../state/access.ts';
import { appRefOf } from '../../state/applications.ts';
import { repeat } from '../repeat.ts';
import type { Fleet, Shard } from '../triggers/fleet.ts';
import type { Waker } from '../triggers/waker.ts';
import { announcer } from './announce.ts';
import { type Backlogs, watchBacklogs } from './backlogs.ts';
import { createNotifier } from './notifier.ts';
import { createRelay } from './relay.ts';
import { createRosterKeeper } from './roster.ts';
import { sweepEvents } from './sweep.ts';
import { createTrailAppender } from './trail.ts';
import { watchNotifications } from './watches.ts';

/** The worker that wrote an event hands it on at once. Other workers do so after this long, in case that one has died. */
const TAKE_OVER_MS = 3000;
const REVIEW_MS = 500;
const SWEEP_MS = 60_000;

export interface EventOptions {
  readonly waker: Waker;
  readonly shard: Shard;
  readonly count: (told: Told) => void;
  readonly fleetOf: () => Fleet | undefined;
  readonly signal: AbortSignal;
}

export interface WorkerEvents {
  /** The dependencies that were passed in, with `events` set to this stream. */
  readonly dependencies: Dependencies;
  onApp(before: Application | undefined, after: Application | undefined): void;
  onSet(this: void, set: Subject): void;
  /** Empty on all shards but the first. Only that one delivers, so that shards do not multiply a rate limit. */
  backlogs(): Backlog[];
  wakeAll(reason: string): void;
}

/** Hands each event on to the log, Kubernetes Events, metrics, the audit trail and notifications. */
export function startEvents(
  given: Dependencies,
  { waker, shard, count, fleetOf, signal }: EventOptions,
): WorkerEvents {
  const surroundings = { logger: given.logger, signal };
  const isTold = ({ id }: RecordedEvent): boolean => trail.hasTaken(id) && triggers.hasTaken(id);
  const handOn = (told: readonly Told[]): Promise<unknown[]> =>
    Promise.all([trail.add(told), triggers.add(told)]);
  const events: EventStream = {
    isTold,
    record: (before, after, change) =>
      eventRecord(before, after, change, { nowMs: Date.now(), isTold, hasTriggers: watches.hasSettings() }),
    written(before, after) {
      const told = eventsOf(after);
      const last = eventsOf(before).at(-1)?.event.time ?? '';
      told.filter(({ event }) => event.time > last).forEach(announce);
      void handOn(told);
    },
    async tell(told) {
      told.forEach(announce);
      await trail.add(told);
    },
    async beforeItGoes(app) {
      const errors = await appender.hurrying(() => handOn(eventsOf(app)));
      // A lasting refusal must not block the deletion: in a terminating namespace, nothing can be created.
      const error = errors.find((cause) => cause !== undefined && isTransient(cause));
      if (error) throw backoff('record the deletion', error);
    },
  };
  const dependencies = { ...given, events };
  let backlogs: Backlogs | undefined;
  const watches = watchNotifications(dependencies, signal, () => {
    if (shard.index === 0) backlogs = watchBacklogs(dependencies, waker, signal);
  });
  const notifier = createNotifier(dependencies, watches);
  const announce = announcer(dependencies, count);
  const appender = createTrailAppender(dependencies);
  const trail = createRelay(
    'the audit trail',
    async (told) => (await appender.append(told)).forEach(announce),
    surroundings,
  );
  const triggers = createRelay('notifications', notifier.judge, surroundings);

  const roster = createRosterKeeper(dependencies, shard.index, trail);

  function takeOver(subject: Subject): void {
    const told = eventsOf(subject).filter(({ event }) => !isTold(event));
    if (told.length > 0) setTimeout(() => void handOn(told), TAKE_OVER_MS).unref();
  }

  /** An app with no finalizer is deleted without a write by the controller, so its last events come from the watch's copy. */
  function onGone(app: Application): void {
    const told = eventsOf(app);
    const { deletionTimestamp = timestamp(Date.now()) } = app.metadata;
    const subject = { ...app, metadata: { ...app.metadata, deletionTimestamp } };
    const last = stamped(app, [...creationEvents(app), deletionOf(subject)], Date.now(), {
      last: told.at(-1)?.event,
      moment: presentMoment(app),
    });
    void handOn([...told, ...last.map((event) => ({ subject, event }))]);
  }

  const apps = (): Application[] => fleetOf()?.apps() ?? [];
  void repeat(REVIEW_MS, signal, () => fleetOf() && notifier.review(apps));
  void repeat(REVIEW_MS, signal, () => fleetOf() && roster.update(apps));
  void repeat(SWEEP_MS, signal, () => sweepEvents(dependencies, apps(), Date.now()));
  return {
    dependencies,
    backlogs: () => backlogs?.all() ?? [],
    wakeAll: (reason) => backlogs?.wakeAll(reason),
    onSet: takeOver,
    onApp(before, after) {
      const isGone =
        before &&
        (after ? after.metadata.uid !== before.metadata.uid : fleetOf()?.isApp(appRefOf(before)) === false);
      if (isGone) onGone(before);
      if (after) takeOver(after);
      notifier.onApp(before, after);
      roster.onApp(before, after);
    },
  };
}
