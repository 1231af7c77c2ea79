import { setTimeout as sleep } from 'node:timers/promises';
import { LRUCache } from 'lru-cache';
import pLimit from 'p-limit';
import { upTo } from '../../cache/memory-limit.ts';
import type { Dependencies } from '../../engine/context.ts';
import { entryOf, type Told } from '../../engine/events/rules/entries.ts';
import { kubernetesEvent, newsOf } from '../../engine/events/rules/news.ts';
import { isApp } from '../../engine/events/rules/outbox.ts';
import { matchGlob } from '../../formats/glob.ts';
import { messageOf } from '../../messages/errors.ts';
import { projectNameOf } from '../../model/names.ts';
import type { KubeObject } from '../../model/object.ts';

/** Kubernetes Events are best-effort. Past this backlog, new ones are dropped. */
const MOST_QUEUED = 10_000;
/** While the event loop is busier than this, Events are written slowly, so that syncs come first. */
const BUSY_SHARE = 0.5;
const BUSY_PAUSE_MS = 200;
/** A backlog up to this size, as from a few apps, is written at once. */
const SMALL_BACKLOG = 20;

type Labels = Readonly<Record<string, string>>;

/** The labels of an app and its project that `resource.includeEventLabelKeys` asks for. */
async function labelsFor(
  { configuration }: Dependencies,
  app: { readonly project: string; readonly labels?: Labels },
): Promise<Labels | undefined> {
  const { eventLabels } = await configuration.settings.recent().catch(() => ({ eventLabels: undefined }));
  if (!eventLabels?.include.length) return undefined;
  const project = (await configuration.projects.recent()).find(
    ({ metadata }) => metadata.name === app.project,
  );
  const matches = (patterns: readonly string[], key: string): boolean =>
    patterns.some((pattern) => matchGlob(pattern, key));
  const labels = Object.entries({ ...project?.metadata.labels, ...app.labels });
  return Object.fromEntries(
    labels.filter(([key]) => matches(eventLabels.include, key) && !matches(eventLabels.exclude, key)),
  );
}

/** Writes Kubernetes Events one at a time. The queue holds no app, because a long backlog would keep many versions alive. */
function eventWriter(
  dependencies: Dependencies,
): (event: KubeObject, app?: Parameters<typeof labelsFor>[1]) => void {
  const queue = pLimit(1);
  let isBusy = true;

  async function yieldToSyncs(): Promise<void> {
    const isDue = queue.pendingCount > SMALL_BACKLOG && queue.pendingCount < MOST_QUEUED / 2;
    // Writing Events makes the loop busy too, so it is measured during a pause.
    if (!isDue || (!isBusy && queue.pendingCount % 100 !== 0)) return;
    const before = performance.eventLoopUtilization();
    await sleep(BUSY_PAUSE_MS, undefined, { ref: false });
    isBusy = performance.eventLoopUtilization(before).utilization > BUSY_SHARE;
  }

  return (event, app) => {
    if (queue.pendingCount >= MOST_QUEUED) return;
    queue(async () => {
      await yieldToSyncs();
      const labels = app && (await labelsFor(dependencies, app));
      await dependencies.home.create({ ...event, metadata: { ...event.metadata, labels } });
    }).catch((error: unknown) =>
      dependencies.logger.debug({ error: messageOf(error) }, 'cannot write an Event'),
    );
  };
}

/** Gives each event its log line, its Kubernetes Event and its metric, once in this worker. */
export function announcer(dependencies: Dependencies, count: (told: Told) => void): (told: Told) => void {
  const announced = new LRUCache<string, true>(upTo(50_000));
  const write = eventWriter(dependencies);
  return (told) => {
    const { subject, event } = told;
    if (announced.has(event.id)) return;
    announced.set(event.id, true);
    const news = newsOf(told);
    const { namespace, name, labels } = subject.metadata;
    const fields = {
      [isApp(subject) ? 'app' : 'set']: `${namespace}/${name}`,
      reason: news.reason,
      audit: entryOf(told),
    };
    dependencies.logger[news.type === 'Warning' ? 'warn' : 'info'](fields, news.message);
    count(told);
    const object = kubernetesEvent(told, news);
    if (object) write(object, isApp(subject) ? { project: projectNameOf(subject.spec), labels } : undefined);
  };
}
