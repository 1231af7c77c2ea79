import { gunzipSync, gzipSync } from 'node:zlib';
import { digestOf } from '../../formats/digest.ts';
import { textAt } from '../../formats/fields.ts';
import { lostRace, retryConflicts } from '../../kube/conflicts.ts';
import { Kind } from '../../kube/kinds.ts';
import type { KubeObject } from '../../model/object.ts';
import type { StateAccess } from '../../state/access.ts';
import type { Subject } from '../events/rules/outbox.ts';
import type { Message } from './formats.ts';
import type { Receiver } from './message.ts';
import type { Thread } from './services/types.ts';

export const LEDGER_LABEL = 'tiphys.io/notifications';
const SUMMARY = 'tiphys.io/backlog';

/** A message that waits for its receiver. */
export interface Delivery extends Receiver {
  readonly key: string;
  readonly trigger: string;
  readonly queuedAtMs: number;
  readonly message: Message;
  readonly tries?: number;
  readonly notBeforeMs?: number;
  readonly error?: string;
}

/**
 * The notification state of one app or set: which conditions have fired, and the messages that wait. It is stored in a
 * Secret, because a message may quote one. The Secret has no owner, so that it outlives the app's deletion.
 */
export interface Ledger {
  /** The app or the set, with only its kind, names, labels and owners. */
  readonly subject: Subject;
  /** The time of the last event that triggers have been judged on. */
  readonly judgedThrough: string;
  /** The conditions that have fired, with Unix seconds, under the keys of Argo CD's `notified` annotation. */
  readonly notified: Readonly<Record<string, number>>;
  /** Digests of the recent values of that annotation that this ledger has already merged or written. */
  readonly known?: readonly string[];
  /** The first revisions at which the app had its current inputs. `oncePer` sees these in place of later ones. */
  readonly release?: { readonly inputs: string; readonly revision?: string; readonly revisions?: string[] };
  readonly queue: readonly Delivery[];
  readonly threads?: Readonly<Record<string, Thread>>;
}

/** A summary of a ledger's queues, kept in an annotation so that a watch of metadata is enough to see it. */
export interface Backlog {
  readonly kind: string;
  readonly namespace: string;
  readonly name: string;
  readonly uid: string;
  readonly writtenAtMs: number;
  readonly receivers: readonly (Receiver & {
    readonly id: string;
    readonly newest?: string;
    readonly waiting: number;
    readonly error?: string;
  })[];
}

type Access = Pick<StateAccess, 'home' | 'namespace'>;

export const ledgerName = (uid: string): string => `tiphys-notify-${uid}`;

/** Names a receiver in a workflow's ID, which must not hold an email address. */
export function receiverId({ service, recipient }: Receiver): string {
  return digestOf([service, recipient]).slice(0, 10);
}

export function backlogOf({ metadata }: KubeObject): Backlog | undefined {
  try {
    return JSON.parse(metadata.annotations?.[SUMMARY] ?? '') as Backlog;
  } catch {
    return undefined;
  }
}

function secretOf(namespace: string, ledger: Ledger, old: KubeObject | undefined): KubeObject {
  const { kind, metadata } = ledger.subject;
  const { name, uid = '' } = metadata;
  const firsts = new Map(ledger.queue.toReversed().map((delivery) => [receiverId(delivery), delivery]));
  const receivers = [...firsts].map(([id, { service, recipient, error }]) => {
    const line = ledger.queue.filter((other) => other.service === service && other.recipient === recipient);
    return { id, service, recipient, newest: line.at(-1)?.key, waiting: line.length, error };
  });
  const backlog: Backlog = {
    kind,
    namespace: metadata.namespace ?? '',
    name,
    uid,
    writtenAtMs: Date.now(),
    receivers,
  };
  return {
    apiVersion: 'v1',
    kind: 'Secret',
    metadata: {
      namespace,
      name: ledgerName(uid),
      resourceVersion: old?.metadata.resourceVersion,
      labels: { [LEDGER_LABEL]: 'true' },
      annotations: { [SUMMARY]: JSON.stringify(backlog) },
    },
    data: { 'ledger.gz': gzipSync(JSON.stringify(ledger)).toString('base64') },
  };
}

export async function readLedger(
  { home, namespace }: Access,
  uid: string,
): Promise<{ secret?: KubeObject; ledger?: Ledger }> {
  const secret = await home.get({ ...Kind.secret, namespace, name: ledgerName(uid) });
  if (secret === undefined) return {};
  try {
    const stored = Buffer.from(textAt(secret, 'data', 'ledger.gz'), 'base64');
    return { secret, ledger: JSON.parse(gunzipSync(stored).toString()) as Ledger };
  } catch {
    // A damaged ledger is replaced like a lost one, or its app would never send a message again.
    return { secret };
  }
}

/** Reads, changes and writes a ledger, and starts again on a conflict. If `decide` returns undefined, nothing is written. */
export async function changeLedger(
  access: Access,
  uid: string,
  decide: (ledger: Ledger | undefined) => Ledger | undefined | Promise<Ledger | undefined>,
): Promise<void> {
  await retryConflicts(async () => {
    const { secret, ledger } = await readLedger(access, uid);
    const next = await decide(ledger);
    if (next === undefined) return;
    const written = secretOf(access.namespace, next, secret);
    await (secret ? access.home.replace(written) : access.home.create(written));
  }, lostRace);
}
