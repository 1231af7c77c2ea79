import { type Mirror, mirror } from '../../kube/mirror.ts';
import type { KubeClient } from '../../kube/types.ts';
import { type ObjectSummary, summaryOf } from './rules/ownership.ts';
import { type Collection, collectionText } from './source.ts';

/** Each watch holds a connection. Beyond this limit, a collection is listed whenever its tree is read. */
const MAX_WATCHES = 400;

interface Watch {
  readonly stop: AbortController;
  readonly listeners: Set<() => void>;
  /** Settles when the watch has listed, or has failed to. */
  readonly tried: Promise<unknown>;
  readonly items: Mirror<ObjectSummary>['items'];
  readonly state: { works: boolean };
}

/** Metadata watches that trees share. A watch stops when its last listener leaves. */
export interface TreeWatches {
  /** Subscribes `onChange`, and returns the collection's objects by `namespace/name`. Undefined if it has no watch. */
  listen(
    client: KubeClient,
    collection: Collection,
    onChange: () => void,
  ): Promise<Watch['items'] | undefined>;
  leave(onChange: () => void): void;
}

export function createTreeWatches(): TreeWatches {
  const watches = new Map<string, Watch>();

  function start(client: KubeClient, { group, kind, namespace }: Collection): Watch {
    const stop = new AbortController();
    const listeners = new Set<() => void>();
    const state = { listed: false, works: false };
    const tell = (): void => listeners.forEach((listener) => listener());
    let giveUp = (): void => undefined;
    const failed = new Promise<void>((resolve) => (giveUp = resolve));
    stop.signal.addEventListener('abort', giveUp);
    const { items, listed } = mirror(
      client.scoped({ signal: stop.signal }),
      { group, kind },
      {
        namespace: namespace || undefined,
        metadataOnly: true,
        keep: (object) => summaryOf(object),
        onChange: () => state.listed && tell(),
        onBroken(error) {
          state.works = state.listed && error === undefined;
          giveUp();
          tell();
        },
      },
    );
    const first = listed.then(() => Object.assign(state, { listed: true, works: true }));
    return { stop, listeners, items, state, tried: Promise.race([first, failed]) };
  }

  return {
    async listen(client, collection, onChange) {
      const id = `${client.identity.connection}/${collectionText(collection)}`;
      const watch = watches.get(id) ?? (watches.size < MAX_WATCHES ? start(client, collection) : undefined);
      if (watch === undefined) return undefined;
      watches.set(id, watch);
      watch.listeners.add(onChange);
      await watch.tried;
      return watch.state.works ? watch.items : undefined;
    },
    leave(onChange) {
      for (const [id, { listeners, stop }] of watches) {
        if (!listeners.delete(onChange) || listeners.size > 0) continue;
        stop.abort();
        watches.delete(id);
      }
    },
  };
}
