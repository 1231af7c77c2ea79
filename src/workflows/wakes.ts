import { condition, defineSignal, setCurrentDetails, setHandler, workflowInfo } from '@temporalio/workflow';
import { mergeWakes, type Wake, WAKE_SIGNAL } from '../model/wake.ts';

/** A number of history events that is far below Temporal's limits, and quick to replay on another worker. */
const LONGEST_HISTORY = 500;

const LONGEST_SUMMARY = 120;

/**
 * A workflow's inbox. A wake is the signal "reconcile again". All wakes since the last `take` are merged into
 * one.
 */
export interface Wakes {
  add(wake: Wake): void;
  isPending(): boolean;
  /**
   * Returns and clears the pending wake. Call it before a pass, so that a wake during the pass causes
   * another.
   */
  take(): Wake | undefined;
  /**
   * Blocks until a wake is pending, and shows `waitingFor` in Temporal's UI. Returns false if `timeoutMs`
   * passed first.
   */
  wait(waitingFor: string, timeoutMs?: number): Promise<boolean>;
}

export function collectWakes(carried?: Wake): Wakes {
  let pending = carried;
  const add = (wake: Wake): void => {
    pending = mergeWakes(pending, wake);
  };
  const isPending = (): boolean => pending !== undefined;
  setHandler(defineSignal<[Wake]>(WAKE_SIGNAL), add);
  return {
    add,
    isPending,
    take() {
      const taken = pending;
      pending = undefined;
      return taken;
    },
    async wait(waitingFor, timeoutMs) {
      if (isPending()) return true;
      setCurrentDetails(waitingFor);
      const timer = { summary: waitingFor.slice(0, LONGEST_SUMMARY) };
      await (timeoutMs === undefined
        ? condition(isPending)
        : condition(isPending, Math.max(timeoutMs, 1), timer));
      setCurrentDetails('');
      return isPending();
    },
  };
}

/** Whether it is time to continue as new. */
export function historyIsLong(): boolean {
  const { continueAsNewSuggested, historyLength } = workflowInfo();
  return continueAsNewSuggested || historyLength > LONGEST_HISTORY;
}
