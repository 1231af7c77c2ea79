/**
 * Something that the local machine can lack, so that a job fails even though the user's files are correct.
 */
export type Need =
  | 'network'
  | 'credentials'
  | 'plugin'
  | 'program'
  | 'settings'
  | 'values'
  | 'cluster'
  | 'history'
  | 'checkout';

/**
 * Tags an error as caused by something that the machine lacks. The error keeps its class, and so its retry
 * behaviour.
 */
export function forLackOf<Failure>(need: Need | undefined, error: Failure): Failure {
  return need !== undefined && error instanceof Error ? Object.assign(error, { need }) : error;
}

export function needOf(error: unknown): Need | undefined {
  return error instanceof Error ? (error as { need?: Need }).need : undefined;
}
