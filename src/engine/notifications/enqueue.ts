import { compareText } from '../../formats/compare-text.ts';
import { canonicalJson } from '../../formats/json.ts';
import { Kind } from '../../kube/kinds.ts';
import { DEFAULT_PROJECT } from '../../model/names.ts';
import type { KubeObject } from '../../model/object.ts';
import type { Dependencies } from '../context.ts';
import { eventsOf, type Told } from '../events/rules/entries.ts';
import { isApp, type Subject } from '../events/rules/outbox.ts';
import { failureOf, GIVE_UP_MS, withinBounds } from './backlog.ts';
import { withCommits } from './commits.ts';
import { judge, type Undelivered } from './judge.ts';
import { changeLedger, type Ledger } from './ledger.ts';
import { markKnown, NOTIFIED, RELEASE_NOTE } from './notified.ts';
import type { Stage } from './scene.ts';
import type { Watched } from './triggers.ts';

export function projectOf(projects: readonly KubeObject[], subject: Subject): KubeObject | undefined {
  const name =
    (isApp(subject) ? subject.spec.project : subject.spec.template.spec.project) || DEFAULT_PROJECT;
  return projects.find(({ metadata }) => metadata.name === name);
}

async function findSubject({ home }: Dependencies, known: Subject): Promise<Subject | undefined> {
  const { namespace = '', name, uid } = known.metadata;
  const object = await home.get({
    ...(isApp(known) ? Kind.application : Kind.applicationSet),
    namespace,
    name,
  });
  return object?.metadata.uid === uid ? (object as unknown as Subject) : undefined;
}

function namesOf({
  apiVersion,
  kind,
  metadata: { namespace, name, uid, labels, ownerReferences },
}: Subject): Subject {
  return { apiVersion, kind, metadata: { namespace, name, uid, labels, ownerReferences } } as Subject;
}

/** Merges the events that this worker holds with those that wait in the subject's record, the oldest first. */
function inOrder(held: readonly Told[], untold: readonly Told[], fresh: Subject | undefined): Told[] {
  // The watch's copy of an app lacks its history and sync results (and `managedFields`), so use the fresh one instead.
  const whole = held.map((told) =>
    fresh && !told.subject.metadata.managedFields ? { ...told, subject: fresh } : told,
  );
  const byId = new Map([...untold, ...whole].map((told) => [told.event.id, told]));
  return [...byId.values()].toSorted((a, b) => compareText(a.event.time, b.event.time));
}

export interface Watchers {
  readonly stage: Omit<Stage, 'commitOf'>;
  readonly watched: readonly Watched[];
}

/**
 * Evaluates a subject's triggers and queues the messages. One write marks a condition as fired and queues its message,
 * so a crash cannot separate them. The subject is read after the ledger, so it is never older than the ledger.
 */
export async function enqueue(
  dependencies: Dependencies,
  { stage, watched }: Watchers,
  subject: Subject,
  held: readonly Told[],
): Promise<void> {
  const { namespace = '', name, uid = '' } = subject.metadata;
  let undelivered: readonly Undelivered[] = [];
  let annotations: Record<string, string> | undefined;
  await changeLedger(dependencies, uid, async (stored) => {
    const fresh = await findSubject(dependencies, subject);
    const kept = fresh ? eventsOf(fresh) : [];
    const untold = kept.filter(({ event }) => !dependencies.events.isTold(event));
    // A new ledger starts after the events that were handed on before anyone subscribed.
    const start =
      kept.findLast((told) => !untold.includes(told))?.event.time ??
      new Date(Date.now() - GIVE_UP_MS).toISOString();
    const before: Ledger = {
      judgedThrough: start,
      notified: {},
      queue: [],
      ...stored,
      subject: namesOf(fresh ?? subject),
    };
    const now = fresh && { subject: fresh, nowMs: Date.now() };
    const judged = withinBounds(
      await withCommits(dependencies, subject, (commitOf) =>
        judge({ ...stage, commitOf }, watched, before, inOrder(held, untold, fresh), now),
      ),
    );
    const text = canonicalJson(judged.ledger.notified);
    const isArgoCds = watched.some(({ condition }) => !condition.isPerEvent) && fresh && isApp(fresh);
    const isOutdated = isArgoCds && text !== (fresh.metadata.annotations?.[NOTIFIED] ?? '{}');
    annotations = isOutdated
      ? { [NOTIFIED]: text, [RELEASE_NOTE]: canonicalJson(judged.ledger.release ?? {}) }
      : undefined;
    ({ undelivered } = judged);
    const ledger = isOutdated ? markKnown(judged.ledger, text) : judged.ledger;
    // Save the write if only `judgedThrough` has moved: evaluating those events again has the same result.
    const isSame =
      canonicalJson({ ...ledger, judgedThrough: '' }) === canonicalJson({ ...stored, judgedThrough: '' });
    const judgedThrough = [ledger.judgedThrough, kept.at(-1)?.event.time ?? ''].toSorted().at(-1) ?? '';
    return isSame && undelivered.length === 0 ? undefined : { ...ledger, judgedThrough };
  });
  void dependencies.events.tell(undelivered.map((each) => failureOf(subject, 'Failed', each)));
  if (annotations === undefined) return;
  // These are only copies of the ledger. If the patch fails, the next pass writes them.
  const metadata = { uid, annotations };
  await dependencies.home
    .patch({ ...Kind.application, namespace, name }, 'merge', { metadata })
    .catch(() => undefined);
}
