/** Tracks what the worker is waiting for. `/readyz` shows it, and each change is logged. */
export interface Readiness {
  /** Records why the worker is waiting for `what`. An undefined cause ends the wait. */
  set(what: string, cause: string | undefined): void;
  problems(): string[];
  /**
   * Retries `attempt` until it succeeds, and reports the wait meanwhile. An `InputError` is thrown at once.
   */
  waitFor<Result>(what: string, attempt: () => Promise<Result>): Promise<Result>;
}
