export const ExitCode = {
  /** The command worked, and its answer is no: a sync failed, a diff or a fault was found. */
  no: 1,
  usage: 2,
  /** As with argocd: an operating command could not do its job, or ran out of time. */
  error: 20,
} as const;

/** Ends a command with a message and a chosen exit code. */
export class CommandFailure extends Error {
  override readonly name: string = 'CommandFailure';
  readonly exitCode: number;

  constructor(message: string, exitCode: number) {
    super(message);
    this.exitCode = exitCode;
  }
}
