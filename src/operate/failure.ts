export const ExitCode = {
  /** The command ran, and the result is negative: a sync failed, or a difference or problem was found. */
  no: 1,
  usage: 2,
  /** As with argocd: a cluster command could not do its job, or timed out. */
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
