import type { KindRef, KubeClient, ListOptions } from './types.ts';
import type { KubeObject } from '../model/object.ts';

export interface MirrorOptions<Value> extends ListOptions {
  /** Picks the value to store for an object, or undefined to ignore the object. */
  readonly keep: (object: KubeObject) => Value | undefined;
  /**
   * Called for each event, and for each change or deletion that a relist reveals. `object` is the source of `after`.
   */
  readonly onChange: (before: Value | undefined, after: Value | undefined, object?: KubeObject) => void;
  /** Called after each complete list: the first, a relist, or a poll. */
  readonly onListed?: () => void;
  /** Called once when the watch breaks (not for each retry), and with undefined when it works again. */
  readonly onBroken?: (error: Error | undefined) => void;
}

/**
 * An in-memory copy of a collection, like an informer's cache. It may be stale: use it to trigger work, not to decide.
 */
export interface Mirror<Value> {
  /** By `namespace/name`. */
  readonly items: ReadonlyMap<string, Value>;
  /** Resolves when the first list is complete. */
  readonly listed: Promise<void>;
}

/** Watches until the client's signal aborts. */
export function mirror<Value>(
  client: KubeClient,
  kind: KindRef,
  options: MirrorOptions<Value>,
): Mirror<Value> {
  const { keep, onChange, onListed, onBroken, ...listOptions } = options;
  const items = new Map<string, Value>();
  let unlisted = new Set<string>();
  let broken = false;
  const idOf = ({ metadata }: KubeObject): string => `${metadata.namespace ?? ''}/${metadata.name}`;

  function set(id: string, object: KubeObject | undefined): void {
    const [before, after] = [items.get(id), object && keep(object)];
    if (after === undefined) items.delete(id);
    else items.set(id, after);
    if (after !== undefined) onChange(before, after, object);
    else if (before !== undefined) onChange(before, undefined);
  }

  function setBroken(error: Error | undefined): void {
    if (broken === (error !== undefined)) return;
    broken = !broken;
    onBroken?.(error);
  }

  const listed = new Promise<void>((resolve) => {
    void client.watch(kind, listOptions, {
      onListStart: () => (unlisted = new Set(items.keys())),
      onObject(object) {
        unlisted.delete(idOf(object));
        set(idOf(object), object);
      },
      onDelete: (object) => set(idOf(object), undefined),
      onListEnd() {
        for (const id of unlisted) set(id, undefined);
        unlisted.clear();
        onListed?.();
        resolve();
      },
      onError: setBroken,
      onOpen: () => setBroken(undefined),
    });
  });
  return { items, listed };
}
