import type { SetPaused } from '../../programs/run.ts';

const TURN_MS = 250;

/** Time-slices a program with the others until `running` settles, and returns its result. */
export type TimeSlicer = <T>(setPaused: SetPaused, running: Promise<T>) => Promise<T>;

/**
 * Lets `most` programs run at a time, pauses the others, and rotates them every `turnMs`. Lowering their priority would
 * not work: Linux shares CPU between sessions before it looks at priorities, and a container's CPU quota is used up at
 * any priority.
 */
export function createTimeSlicer(most: number, turnMs = TURN_MS): TimeSlicer {
  let queue: SetPaused[] = [];
  let timer: NodeJS.Timeout | undefined;

  function arrange(next: SetPaused[]): void {
    queue = next;
    for (const [position, setPaused] of queue.entries()) setPaused(position >= most);
    clearTimeout(timer);
    if (queue.length > most)
      timer = setTimeout(() => arrange([...queue.slice(most), ...queue.slice(0, most)]), turnMs);
  }

  return (setPaused, running) => {
    arrange([...queue, setPaused]);
    return running.finally(() => arrange(queue.filter((other) => other !== setPaused)));
  };
}
