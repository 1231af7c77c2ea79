import { proxyActivities, proxyLocalActivities } from '@temporalio/workflow';
import type { Activities } from '../activities/index.ts';
import { type StepAnswer, StepFailure } from '../model/failure.ts';
import { failRun } from './run-result.ts';

/**
 * A step over more resources than this would exceed a local activity's time budget, so it runs as a regular
 * one.
 */
export const MOST_LOCAL_RESOURCES = 300;

type StepName = keyof Activities;
type Input<Name extends StepName> = Parameters<Activities[Name]>[0];
export type Result<Name extends StepName> = Extract<
  Awaited<ReturnType<Activities[Name]>>,
  { result: unknown }
>['result'];

type Untyped = Record<StepName, (input: unknown, server?: string) => Promise<StepAnswer<unknown>>>;

export interface StepOptions {
  /**
   * The repository or cluster that the step calls. While that server is marked slow, its steps run as regular
   * activities.
   */
  readonly server?: string;
  /** Skips the local activity, for a step that is known to take long. */
  readonly slow?: boolean;
}

/**
 * Runs a step: one of the functions of src/engine that src/activities/index.ts lists. `summary` is shown in
 * Temporal's UI.
 *
 * The step is first tried as a local activity, which costs Temporal almost nothing. If its reads are slow, it
 * answers `deferred` and runs again as a regular activity with heartbeats. A failure is thrown as a
 * `StepFailure`.
 */
export async function step<Name extends StepName>(
  stepName: Name,
  summary: string,
  input: Input<Name>,
  { server, slow }: StepOptions = {},
): Promise<Result<Name>> {
  const name: StepName = stepName;
  let answer: StepAnswer<unknown> | undefined;
  if (!slow)
    answer = await proxyLocalActivities<Untyped>({ summary, startToCloseTimeout: '10m' })[name](
      input,
      server,
    );
  while (answer === undefined || 'deferred' in answer) {
    answer = await proxyActivities<Untyped>({
      summary,
      startToCloseTimeout: '1h',
      heartbeatTimeout: '8s',
      retry: { initialInterval: '500ms', maximumInterval: '5s' },
    })[name](input, server);
  }
  if ('failure' in answer) throw new StepFailure(answer.failure);
  // A replay matches recorded results by position, so changed code can receive another step's result. Fail
  // the run in that case. Otherwise the result would cause a TypeError, which Temporal retries forever.
  if (answer.step !== name) throw failRun('Nondeterminism', `${name} got the result of ${answer.step}`);
  return answer.result as Result<Name>;
}
