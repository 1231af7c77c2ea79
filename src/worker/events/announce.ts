import { LRUCache } from 'lru-cache';
import pLimit from 'p-limit';
import { upTo } from '../../cache/memory-limit.ts';
import type { Dependencies } from '../../engine/context.ts';
import { entryOf, type Told } from '../../engine/events/rules/entries.ts';
import { type News, newsOf } from '../../engine/events/rules/news.ts';
import { isApp, type Subject } from '../../engine/events/rules/outbox.ts';
import { projectOf } from '../../engine/notifications/enqueue.ts';
import { timestamp } from '../../formats/duration.ts';
import { matchGlob } from '../../formats/glob.ts';
import { messageOf } from '../../messages/errors.ts';
import type { KubeObject } from '../../model/object.ts';
import { publicMessage } from '../../state/conditions.ts';

/** Kubernetes Events go out one at a time, behind the real work. Past this backlog they are left out. */
const MOST_QUEUED = 10_000;

/** Argo CD has no Kubernetes Event for these either, and they would add a write to each new app and each prune. */
const ONLY_LOGGED = ['create', 'prune'];

/** The labels of an app and its project that `resource.includeEventLabelKeys` asks for. */
async function labelsFor(
  { configuration }: Dependencies,
  subject: Subject,
): Promise<Record<string, string> | undefined> {
  const { eventLabels } = await configuration.settings.recent().catch(() => ({ eventLabels: undefined }));
  if (!eventLabels?.include.length || !isApp(subject)) return undefined;
  const project = projectOf(await configuration.projects.recent(), subject);
  const matches = (patterns: readonly string[], key: string): boolean =>
    patterns.some((pattern) => matchGlob(pattern, key));
  const labels = Object.entries({ ...project?.metadata.labels, ...subject.metadata.labels });
  return Object.fromEntries(
    labels.filter(([key]) => matches(eventLabels.include, key) && !matches(eventLabels.exclude, key)),
  );
}

/** Its name comes from the event's ID, so a second worker cannot repeat it. */
function kubernetesEvent(
  { subject, event }: Told,
  { type, reason, message }: News,
  labels?: Record<string, string>,
): KubeObject {
  const { apiVersion, kind, metadata } = subject;
  const { name, namespace, uid } = metadata;
  const ms = Date.parse(event.time);
  const suffix = `${ms.toString(16)}${event.id.slice(0, 6)}`;
  return {
    apiVersion: 'v1',
    kind: 'Event',
    metadata: { name: `${name.slice(0, 200).replace(/[.-]+$/, '')}.${suffix}`, namespace, labels },
    involvedObject: { apiVersion, kind, name, namespace, uid },
    source: { component: 'tiphys' },
    type,
    reason,
    message: publicMessage(message, 1000),
    count: 1,
    firstTimestamp: timestamp(ms),
    lastTimestamp: timestamp(ms),
  };
}

/** Gives an event its log line, its Kubernetes Event and its count, once in this worker. */
export function announcer(dependencies: Dependencies, count: (told: Told) => void): (told: Told) => void {
  const announced = new LRUCache<string, true>(upTo(50_000));
  const queue = pLimit(1);
  return (told) => {
    const { subject, event } = told;
    if (announced.has(event.id)) return;
    announced.set(event.id, true);
    const news = newsOf(event);
    const name = `${subject.metadata.namespace}/${subject.metadata.name}`;
    const fields = { [isApp(subject) ? 'app' : 'set']: name, reason: news.reason, audit: entryOf(told) };
    dependencies.logger[news.type === 'Warning' ? 'warn' : 'info'](fields, news.message);
    count(told);
    if (queue.pendingCount >= MOST_QUEUED || ONLY_LOGGED.includes(event.action)) return;
    queue(async () =>
      dependencies.home.create(kubernetesEvent(told, news, await labelsFor(dependencies, subject))),
    ).catch((error: unknown) =>
      dependencies.logger.debug({ error: messageOf(error) }, 'an Event was not written'),
    );
  };
}
