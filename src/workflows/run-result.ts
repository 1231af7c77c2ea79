import { ApplicationFailure } from '@temporalio/workflow';

/** The result of every workflow. `tiphys app why` prints the summary. */
export interface RunResult {
  readonly summary: string;
}

/**
 * Returns an error that marks the run as Failed. The stack is dropped, because it would hide the reason in
 * Temporal's UI.
 */
export function failRun(type: string, reason: string): ApplicationFailure {
  return Object.assign(ApplicationFailure.nonRetryable(reason, type), { stack: '' });
}
