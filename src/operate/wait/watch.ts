import { isTransient } from '../../kube/errors.ts';
import type { KindRef } from '../../kube/types.ts';
import type { Application } from '../../model/application.ts';
import type { ApplicationSet } from '../../model/applicationset.ts';
import { messageOf } from '../../messages/errors.ts';
import type { Installation } from '../installation.ts';

/** Watches one app or set, and yields each of its states. Undefined means that it was deleted or recreated. */
export async function* statesOf<Subject extends Application | ApplicationSet>(
  installation: Installation,
  kind: KindRef,
  { metadata: { namespace, name, uid } }: Subject,
  onTrouble: (message: string) => void,
): AsyncGenerator<Subject | undefined, void> {
  const stop = new AbortController();
  const queue: (Subject | Error | undefined)[] = [];
  let [wake, listed] = [(): void => undefined, false];
  const push = (item: Subject | Error | undefined): void => {
    queue.push(item);
    wake();
  };
  const watching = installation.client
    .scoped({ signal: AbortSignal.any([stop.signal, installation.signal]) })
    .watch(
      kind,
      { namespace, fieldSelector: `metadata.name=${name}` },
      {
        onListStart: () => (listed = false),
        onListEnd: () => listed || push(undefined),
        onObject: (object) => {
          listed = true;
          push(object.metadata.uid === uid ? (object as unknown as Subject) : undefined);
        },
        onDelete: () => push(undefined),
        onError: (error) => (isTransient(error) ? onTrouble(`${error.message}; trying again`) : push(error)),
      },
    )
    .then(() => push(new Error(messageOf(installation.signal.reason))));
  try {
    for (;;) {
      if (queue.length === 0) await new Promise<void>((resolve) => (wake = resolve));
      const item = queue.shift();
      if (item instanceof Error) throw item;
      yield item;
    }
  } finally {
    stop.abort();
    await watching;
  }
}
