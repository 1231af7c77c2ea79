/** Gives a function to call when the request is done. */
export type TakeSlot = () => Promise<() => void>;

/**
 * Lets `most` requests run at once, and stops counting one after `patienceMs`: requests that wait on a slow
 * webhook or an aggregated API must not keep all others from the cluster.
 */
export function createRequestSlots(most: number, patienceMs: number): TakeSlot {
  const waiting = new Set<() => void>();
  let running = 0;

  function pass(): void {
    const [next] = waiting;
    if (next === undefined) running--;
    else if (waiting.delete(next)) next();
  }

  return async () => {
    if (running < most) running++;
    else await new Promise<void>((resolve) => waiting.add(resolve));
    let counts = true;
    const end = (): void => {
      clearTimeout(timer);
      if (counts) pass();
      counts = false;
    };
    const timer = setTimeout(end, patienceMs);
    return end;
  };
}
