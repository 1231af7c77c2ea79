import { type Client, WorkflowNotFoundError } from '@temporalio/client';
import { kindOfWorkflow, WORKFLOW_FORMAT } from '../../model/workflows.ts';
import { sharedQueueError } from './own-queue.ts';

/**
 * Terminates the open runs that were started with another workflow format, and returns their number. This
 * build cannot replay them, and does not need to: new runs resume from the cluster's state.
 */
export async function endOldRuns(client: Client, taskQueue: string, namespace: string): Promise<number> {
  const query = `TaskQueue = ${JSON.stringify(taskQueue)} AND ExecutionStatus = "Running"`;
  let ended = 0;
  for await (const { workflowId, runId, type, memo } of client.workflow.list({ query })) {
    const owner = memo?.['namespace'];
    if (typeof owner === 'string' && owner !== namespace)
      throw sharedQueueError(
        taskQueue,
        `the controller in namespace ${owner} has the open run ${workflowId}`,
      );
    const kind = kindOfWorkflow(type);
    if (kind !== undefined && memo?.['format'] === WORKFLOW_FORMAT[kind]) continue;
    try {
      await client.workflow
        .getHandle(workflowId, runId)
        .terminate('Tiphys was upgraded, and a new run resumes this work');
      ended++;
    } catch (error) {
      if (!(error instanceof WorkflowNotFoundError)) throw error;
    }
  }
  return ended;
}
