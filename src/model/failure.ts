/** The external reasons for which an operation can be stopped. */
export type StopCause = 'termination' | 'timeout' | 'deletion';

/** Why a step returned no result. Code acts only on `kind` and `cause`; the message is for users. */
export type Failure =
  /** The reconciliation or attempt ends, and the message is reported under the type `condition`. */
  | {
      readonly kind: 'final';
      readonly condition: string;
      readonly message: string;
      /**
       * `outdated` means that the sync would no longer do what the user saw or intended, so it is not
       * retried.
       */
      readonly cause?: StopCause | 'outdated' | 'missing project' | 'live state';
      /**
       * True if a server failed and the app is not at fault. A refresh then backs off, but a sync's attempt
       * still ends.
       */
      readonly outage?: boolean;
      /** The resolved revisions, if the step got that far. */
      readonly revisions?: readonly string[];
    }
  /** The error may be transient. The workflow reports it, pauses, and reads the app again. */
  | {
      readonly kind: 'backoff';
      readonly message: string;
      readonly cause?: 'server error';
      /** True if the step was slow to fail. */
      readonly slow?: boolean;
    }
  /** Nothing is wrong, but something is not ready yet. A wake ends the wait. */
  | {
      readonly kind: 'wait';
      readonly message: string;
      /** When to try again even without a wake. */
      readonly untilMs?: number;
      /** True if the wait is likely to end very soon, so the first pause is short. */
      readonly brief?: boolean;
    }
  /** The Application has changed since the workflow read it. The workflow reads it again at once. */
  | { readonly kind: 'superseded' };

/** Thrown inside a step, and again in the workflow that ran it. */
export class StepFailure extends Error {
  override readonly name: string = 'StepFailure';
  readonly failure: Failure;

  constructor(failure: Failure) {
    super(failure.kind === 'superseded' ? 'the Application changed meanwhile' : failure.message);
    this.failure = failure;
  }
}

/** Returns the failure inside a `StepFailure`, and rethrows any other error. */
export function failureOf(error: unknown): Failure {
  if (error instanceof StepFailure) return error.failure;
  throw error;
}

export function superseded(): StepFailure {
  return new StepFailure({ kind: 'superseded' });
}

/**
 * The return value of a step's activity. `deferred` tells the workflow to run the step again as a regular
 * activity.
 */
export type StepAnswer<Result> =
  | { readonly step: string; readonly result: Result }
  | { readonly failure: Failure }
  | { readonly deferred: string };
