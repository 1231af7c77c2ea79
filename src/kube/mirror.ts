import type { KindRef, KubeClient, ListOptions } from './types.ts';
import type { KubeObject } from '../model/object.ts';

export interface MirrorOptions<Value> extends ListOptions {
  /** What to keep of an object; undefined to pass it over. */
  readonly keep: (object: KubeObject) => Value | undefined;
  /** Also hears of what a list after a gap shows to have changed or gone. `object` is what `after` was made of. */
  readonly onChange: (before: Value | undefined, after: Value | undefined, object?: KubeObject) => void;
  /** A list is whole: the first, one after a gap, or a poll's. */
  readonly onListed?: () => void;
  /** Called when the watch breaks, not for each failed try; and without an error when it works again. */
  readonly onBroken?: (error: Error | undefined) => void;
}

/** What a watch has shown of a collection. It says when to look, and nothing is decided on its word. */
export interface Mirror<Value> {
  /** By `namespace/name`. */
  readonly items: ReadonlyMap<string, Value>;
  /** Settles when the first list is whole. */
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
