import pLimit from 'p-limit';
import type { Dependencies } from '../../engine/context.ts';
import type { Told } from '../../engine/events/rules/entries.ts';
import { isApp, type Subject } from '../../engine/events/rules/outbox.ts';
import { OWN_TRIGGERS } from '../../engine/notifications/built-in.ts';
import { enqueue, projectOf, type Watchers } from '../../engine/notifications/enqueue.ts';
import { isLagging, presentMoment } from '../../engine/notifications/judge.ts';
import { variablesOf } from '../../engine/notifications/scene.ts';
import { subscriptionsOf } from '../../engine/notifications/subscriptions.ts';
import { verdictOf, type Watched, watchedBy } from '../../engine/notifications/triggers.ts';
import { digestOf } from '../../formats/digest.ts';
import { messageOf } from '../../messages/errors.ts';
import type { Application } from '../../model/application.ts';
import { explain } from '../../operate/why/sentence.ts';
import type { NotificationWatches } from './watches.ts';

const AT_ONCE = 4;
/** Triggers that read the clock are evaluated this often, and less often the more apps have one. */
const CLOCK_MS = { least: 2000, perApp: 10 };

/** Evaluates the triggers of the apps and sets that have a subscription. It makes no request for the others. */
export interface Notifier {
  judge(this: void, told: readonly Told[]): Promise<void>;
  /** A trigger may also fire with no event: by the clock, or on a new label or subscription. */
  onApp(before: Application | undefined, after: Application | undefined): void;
  /** Evaluates the apps that have changed or are due by the clock. Call it regularly, with all of this shard's apps. */
  review(apps: () => readonly Application[]): Promise<void>;
}

export function createNotifier(dependencies: Dependencies, watches: NotificationWatches): Notifier {
  const limit = pLimit(AT_ONCE);
  const changed = new Map<string, Application>();
  const timed = new Map<string, Application>();
  /** By UID: a digest of the conditions that held at the app's last evaluation. */
  const judged = new Map<string, string>();
  let [reviewedVersion, clockedAt] = [-1, 0];

  async function watchersOf(subject: Subject): Promise<Watchers | undefined> {
    const { configuration, notifications } = dependencies;
    const settings = watches.hasSettings() ? await notifications.settings.recent() : undefined;
    if (settings === undefined) return undefined;
    const project = projectOf(await configuration.projects.recent(), subject);
    const isOurs = ({ trigger, condition }: Watched): boolean =>
      condition.isPerEvent || OWN_TRIGGERS.includes(trigger);
    const watched = watchedBy(
      settings,
      subscriptionsOf(settings, subject.metadata, project?.metadata),
    ).filter((each) => isOurs(each) || (isApp(subject) && !watches.argoCdNotifies()));
    return watched.length > 0 ? { stage: { settings, project, explain }, watched } : undefined;
  }

  /** Evaluates the watch's copy of the app, and makes requests only if the result differs from the last one. */
  async function reviewApp(uid: string, app: Application): Promise<void> {
    const found = await watchersOf(app);
    const watched = found?.watched.filter(({ condition }) => !condition.isPerEvent) ?? [];
    timed.delete(uid);
    if (found === undefined || watched.length === 0) return void judged.delete(uid);
    const nowMs = Date.now();
    const lags = isLagging(app, presentMoment(app) ?? {}, nowMs);
    if (lags || watched.some(({ condition }) => condition.readsClock)) timed.set(uid, app);
    if (lags) return void judged.delete(uid);
    const variables = variablesOf(
      { settings: found.stage.settings, project: found.stage.project, commitOf: () => undefined },
      { subject: app, nowMs },
    );
    const digest = digestOf(
      watched.map((each) => verdictOf(each, variables, nowMs)).map(({ holds, key }) => [holds, key]),
    );
    if (judged.get(uid) === digest) return;
    await enqueue(dependencies, found, app, []);
    judged.set(uid, digest);
  }

  return {
    async judge(told) {
      const subject = told.at(-1)?.subject;
      await watches.listed;
      const found = subject && (await watchersOf(subject));
      if (found) await limit(() => enqueue(dependencies, found, subject, told));
    },
    onApp(before, after) {
      if (before && before.metadata.uid !== after?.metadata.uid)
        for (const map of [changed, timed, judged]) map.delete(before.metadata.uid ?? '');
      if (after && watches.hasSettings()) changed.set(after.metadata.uid ?? '', after);
    },
    async review(apps) {
      if (!watches.hasSettings()) return;
      const isDue = performance.now() - clockedAt > Math.max(CLOCK_MS.least, CLOCK_MS.perApp * timed.size);
      const all =
        reviewedVersion === watches.version()
          ? []
          : apps().map((app) => [app.metadata.uid ?? '', app] as const);
      const due = new Map([...(isDue ? timed : []), ...changed, ...all]);
      changed.clear();
      reviewedVersion = watches.version();
      if (isDue) clockedAt = performance.now();
      // A separate limit, so that a review of all apps does not delay events.
      await pLimit(AT_ONCE).map(due, ([uid, app]) =>
        reviewApp(uid, app).catch((error: unknown) => {
          timed.set(uid, app);
          dependencies.logger.debug(
            { app: app.metadata.name, error: messageOf(error) },
            'cannot evaluate notification triggers',
          );
        }),
      );
    },
  };
}
