const RECENT_MS = 10_000;

/** A cached read that concurrent callers share. */
export interface SharedRead<Value> {
  /** Returns the result of a read that began after this call. */
  fresh(): Promise<Value>;
  /**
   * Returns the cached result if it is recent enough and has not been invalidated. Otherwise it reads again.
   */
  recent(): Promise<Value>;
  invalidate(): void;
}

/** With a `recentMs` of 0, results are not cached. */
export function sharedRead<Value>(read: () => Promise<Value>, recentMs = RECENT_MS): SharedRead<Value> {
  let last: { value: Promise<Value>; startedAt: number } | undefined;
  let running: Promise<unknown> = Promise.resolve();
  let next: Promise<Value> | undefined;

  function start(): Promise<Value> {
    next = undefined;
    const started = { value: read(), startedAt: performance.now() };
    if (recentMs > 0) last = started;
    running = started.value.then(
      () => undefined,
      () => {
        if (last === started) last = undefined;
      },
    );
    return started.value;
  }

  const fresh = (): Promise<Value> => (next ??= running.then(start));
  return {
    fresh,
    recent: () => (last && performance.now() - last.startedAt < recentMs ? last.value : fresh()),
    invalidate() {
      last = undefined;
    },
  };
}
