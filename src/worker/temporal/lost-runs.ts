import { type Client, WorkflowFailedError, type WorkflowExecutionInfo } from '@temporalio/client';
import { LRUCache } from 'lru-cache';
import { SearchAttribute } from '../../model/search-attributes.ts';
import { kindOfWorkflow } from '../../model/workflows.ts';
import type { Waker } from '../triggers/waker.ts';

/** Each search overlaps the previous one, because Temporal's index lags and its clock may differ. */
const OVERLAP_MS = 30_000;
const UNFINISHED = ['Terminated', 'Canceled', 'TimedOut', 'Failed'];

/**
 * Whether a run failed because it could not be replayed. Other failed runs did their work, and only report
 * that their app is failing.
 */
async function failedOnReplay(
  client: Client,
  { workflowId, runId }: WorkflowExecutionInfo,
): Promise<boolean> {
  try {
    await client.workflow.getHandle(workflowId, runId, { followRuns: false }).result();
    return false;
  } catch (error) {
    if (!(error instanceof WorkflowFailedError)) throw error;
    const { type, message } = (error.cause ?? {}) as { type?: string; message?: string };
    return type === 'Nondeterminism' || /^\W*TMPRL1100|^Nondeterminism/i.test(message ?? '');
  }
}

/**
 * Returns a function that finds runs that closed without finishing: stopped by hand in Temporal's UI, timed
 * out, or impossible to replay. Their wakes are lost with them, so a new run is started that reads everything
 * again.
 */
export function lostRunSearch(client: Client, taskQueue: string, waker: Waker): () => Promise<void> {
  const handled = new LRUCache<string, true>({ max: 20_000 });
  let searchedAtMs = Date.now();
  return async () => {
    const startedAtMs = Date.now();
    const query = [
      `TaskQueue = ${JSON.stringify(taskQueue)}`,
      `CloseTime > "${new Date(searchedAtMs - OVERLAP_MS).toISOString()}"`,
      `(${UNFINISHED.map((status) => `ExecutionStatus = "${status}"`).join(' OR ')})`,
    ].join(' AND ');
    for await (const run of client.workflow.list({ query })) {
      const kind = kindOfWorkflow(run.type);
      if (kind === undefined || handled.has(run.runId)) continue;
      const isLost = run.status.name !== 'FAILED' || (await failedOnReplay(client, run));
      handled.set(run.runId, true);
      const target = run.typedSearchAttributes.get({ name: SearchAttribute.app, type: 'KEYWORD' });
      const [namespace = '', name] = target?.split('/') ?? [];
      const reason = 'the previous run ended before it finished its work';
      if (isLost && name)
        waker.wake(kind, { namespace, name }, { reason, checkSource: true, checkLive: true });
    }
    searchedAtMs = startedAtMs;
  };
}
