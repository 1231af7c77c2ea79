import type { Dependencies } from '../../engine/context.ts';
import { queueName } from '../../engine/notifications/deliver.ts';
import { type Backlog, backlogOf, LEDGER_LABEL, ledgerName } from '../../engine/notifications/ledger.ts';
import { Kind } from '../../kube/kinds.ts';
import { mirror } from '../../kube/mirror.ts';
import { messageOf } from '../../messages/errors.ts';
import { repeat } from '../repeat.ts';
import type { Waker } from '../triggers/waker.ts';

const UPKEEP_MS = 600_000;
/** A ledger is kept this long after its last write, so that a late worker does not repeat a deleted app's messages. */
const KEPT_MS = 86_400_000;

export interface Backlogs {
  all(): Backlog[];
  wakeAll(reason: string): void;
}

/** Deletes the ledger of an app or a set that is gone, once its queues are empty. It asks about each ledger once a day. */
export async function deleteIfOrphaned(
  { home, namespace }: Pick<Dependencies, 'home' | 'namespace'>,
  backlog: Backlog,
  checkedAt: WeakMap<Backlog, number>,
  nowMs: number,
): Promise<void> {
  if (backlog.receivers.length > 0 || nowMs - (checkedAt.get(backlog) ?? backlog.writtenAtMs) < KEPT_MS)
    return;
  const { kind, name, uid } = backlog;
  const subject = await home.get({ ...Kind.application, kind, namespace: backlog.namespace, name });
  if (subject?.metadata.uid !== uid) await home.delete({ ...Kind.secret, namespace, name: ledgerName(uid) });
  checkedAt.set(backlog, nowMs);
}

/** Wakes a receiver's workflow when a message is queued for it, and deletes orphaned ledgers. */
export function watchBacklogs(
  { home: unscoped, namespace, logger }: Dependencies,
  waker: Waker,
  signal: AbortSignal,
): Backlogs {
  const home = unscoped.scoped({ signal });
  const checkedAt = new WeakMap<Backlog, number>();

  function wake(backlog: Backlog, reason: string, before?: Backlog): void {
    for (const { id, newest } of backlog.receivers)
      if (!before?.receivers.some((old) => old.newest === newest))
        waker.wake(
          'notify',
          { namespace: backlog.namespace, name: queueName(backlog.name, backlog.uid, id) },
          { reason },
        );
  }

  const { items } = mirror(home, Kind.secret, {
    namespace,
    labelSelector: LEDGER_LABEL,
    metadataOnly: true,
    keep: backlogOf,
    onChange: (before, after) => after && wake(after, 'a message waits', before),
  });
  const wakeAll = (reason: string): void => items.forEach((backlog) => wake(backlog, reason));

  void repeat(UPKEEP_MS, signal, async () => {
    wakeAll('a message still waits');
    for (const backlog of items.values())
      await deleteIfOrphaned({ home, namespace }, backlog, checkedAt, Date.now()).catch((error: unknown) =>
        logger.debug({ error: messageOf(error) }, 'cannot delete an orphaned ledger'),
      );
  });
  return { all: () => [...items.values()], wakeAll };
}
