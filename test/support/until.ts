import { setTimeout as sleep } from 'node:timers/promises';
import { inspect } from 'node:util';

export interface UntilOptions {
  readonly timeoutMs?: number;
  /** More for the failure message, such as a log. */
  readonly context?: () => string;
}

/** Reads a state until it is there and `holds` returns something true, and gives it. A failure shows the last state. */
export async function until<State>(
  what: string,
  read: () => State | Promise<State>,
  holds: (state: NonNullable<State>) => unknown = Boolean,
  { timeoutMs = 90_000, context }: UntilOptions = {},
): Promise<NonNullable<State>> {
  const deadline = Date.now() + timeoutMs;
  let state: State | undefined;
  for (let pause = 20; ; pause = Math.min(pause * 1.3, 250)) {
    let problem = '';
    try {
      state = await read();
      if (state !== undefined && state !== null && holds(state)) return state;
    } catch (error) {
      problem = `Last error: ${String(error)}\n`;
    }
    if (Date.now() > deadline) {
      const shown = inspect(state, { depth: 8, breakLength: 140 }).slice(0, 12_000);
      throw new Error(
        `Timed out waiting until ${what}.\n${problem}Last state: ${shown}\n${context?.() ?? ''}`,
      );
    }
    await sleep(pause);
  }
}
