import type { Hold } from '../../programs/run.ts';

const TURN_MS = 250;

/** Has a program take turns with the others until `running` settles, and gives its result. */
export type TimeSlicer = <T>(hold: Hold, running: Promise<T>) => Promise<T>;

/**
 * Lets `most` programs go on at a time, and holds the others still. A lower priority would not do: Linux weighs
 * sessions against each other first, and a container's CPU limit is used up at any priority.
 */
export function createTimeSlicer(most: number, turnMs = TURN_MS): TimeSlicer {
  let line: Hold[] = [];
  let timer: NodeJS.Timeout | undefined;

  function arrange(next: Hold[]): void {
    line = next;
    for (const [place, hold] of line.entries()) hold(place >= most);
    clearTimeout(timer);
    if (line.length > most)
      timer = setTimeout(() => arrange([...line.slice(most), ...line.slice(0, most)]), turnMs);
  }

  return (hold, running) => {
    arrange([...line, hold]);
    return running.finally(() => arrange(line.filter((other) => other !== hold)));
  };
}
