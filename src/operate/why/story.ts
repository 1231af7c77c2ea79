import { type Client, WorkflowFailedError, WorkflowNotFoundError } from '@temporalio/client';
import { messageOf } from '../../messages/errors.ts';
import type { NamespacedName } from '../../model/object.ts';
import { fieldAt } from '../../formats/fields.ts';
import { SearchAttribute } from '../../model/search-attributes.ts';
import { WORKFLOW_TYPE, workflowId } from '../../model/workflows.ts';

/** Only a worker can answer a query, and none may be running. */
const QUERY_TIMEOUT_MS = 3000;
const LONGEST_VALUE = 255;

/** One run of one of an app's workflows. */
export interface Chapter {
  readonly kind: string;
  readonly workflowId: string;
  readonly runId: string;
  readonly taskQueue: string;
  readonly status: string;
  readonly startedAt: string;
  readonly closedAt?: string | undefined;
  readonly trigger: string;
  /** For a closed run: its summary, or its error. */
  readonly outcome?: string | undefined;
  readonly waitingFor?: string | undefined;
}

async function outcomeOf(client: Client, id: string, runId: string): Promise<string> {
  try {
    const summary = fieldAt(await client.workflow.result(id, runId, { followRuns: false }), 'summary');
    return typeof summary === 'string' ? summary : '';
  } catch (error) {
    return error instanceof WorkflowFailedError ? messageOf(error.cause ?? error) : messageOf(error);
  }
}

async function currentDetails(client: Client, id: string, runId: string): Promise<string> {
  const query = (): Promise<unknown> =>
    client.workflow.getHandle(id, runId).query('__temporal_workflow_metadata');
  const answer = await client.withDeadline(Date.now() + QUERY_TIMEOUT_MS, query).catch(() => undefined);
  const details = answer === undefined ? 'a worker (none is answering)' : fieldAt(answer, 'currentDetails');
  return typeof details === 'string' ? details : '';
}

async function readChapter(client: Client, id: string, asked?: string): Promise<Chapter | undefined> {
  const run = await client.workflow
    .getHandle(id, asked)
    .describe()
    .catch((error: unknown) => {
      if (error instanceof WorkflowNotFoundError) return undefined;
      throw error;
    });
  if (run === undefined) return undefined;
  const { runId, status, startTime, closeTime } = run;
  const chapter = {
    kind: id.slice(0, id.indexOf('/')),
    workflowId: id,
    runId,
    taskQueue: run.taskQueue,
    status: status.name.charAt(0) + status.name.slice(1).toLowerCase().replaceAll('_', ' '),
    startedAt: startTime.toISOString(),
    closedAt: closeTime?.toISOString(),
    trigger: (await run.staticSummary()) ?? '',
  };
  if (status.name === 'CONTINUED_AS_NEW') return chapter;
  if (status.name !== 'RUNNING') return { ...chapter, outcome: await outcomeOf(client, id, runId) };
  const steps = (run.raw.pendingActivities ?? []).map(({ activityType, attempt, lastFailure }) => {
    const trouble = lastFailure?.message
      ? ` (attempt ${attempt}; the last one failed: ${lastFailure.message})`
      : '';
    return `the step ${activityType?.name}${trouble}`;
  });
  return { ...chapter, waitingFor: steps.join(', ') || (await currentDetails(client, id, runId)) };
}

/**
 * Removes repetition: a refresh's summary includes those of the syncs that it started, and a refresh that keeps
 * failing has the same summary each time.
 */
function withoutRepeats(story: readonly Chapter[]): Chapter[] {
  const told = story.flatMap(({ kind, outcome }) => (kind !== 'refresh' && outcome ? [outcome] : []));
  const news = (outcome: string): string =>
    outcome
      .split('; then ')
      .filter((part, index, all) => index === all.length - 1 || !told.some((each) => part.endsWith(each)))
      .join('; then ');
  const gist = (chapter: Chapter | undefined): string =>
    [chapter?.kind, chapter?.trigger, chapter?.outcome].join('\n');
  return story
    .filter((chapter, index) => gist(chapter) !== gist(story[index + 1]))
    .map((chapter) => ({ ...chapter, outcome: chapter.outcome && news(chapter.outcome) }));
}

/** The latest runs of an app's workflows, ordered by end time. The last sync is always included. */
export async function readStory(client: Client, app: NamespacedName, most: number): Promise<Chapter[]> {
  const label = JSON.stringify(`${app.namespace}/${app.name}`.slice(0, LONGEST_VALUE));
  const query = `${SearchAttribute.app} = ${label} AND WorkflowType != "${WORKFLOW_TYPE.flag}"`;
  // The query fails until a worker has registered the search attribute.
  const page = await client.workflowService
    .listWorkflowExecutions({
      namespace: client.options.namespace,
      query,
      pageSize: most,
    })
    .catch(() => ({ executions: [] }));
  const chapters = await Promise.all([
    // The search index lags, so also fetch the latest run of each kind by its workflow ID.
    ...(['refresh', 'sync', 'finalize'] as const).map((kind) => readChapter(client, workflowId(kind, app))),
    ...page.executions.map(({ execution }) =>
      readChapter(client, execution?.workflowId ?? '', execution?.runId ?? ''),
    ),
  ]);
  const byRun = new Map(
    chapters.filter((chapter) => chapter !== undefined).map((chapter) => [chapter.runId, chapter]),
  );
  const endOf = ({ closedAt, startedAt }: Chapter): string => closedAt ?? `open since ${startedAt}`;
  return withoutRepeats([...byRun.values()].toSorted((a, b) => (endOf(a) < endOf(b) ? -1 : 1)));
}
