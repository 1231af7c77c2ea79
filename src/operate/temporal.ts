import type { Client } from '@temporalio/client';

/** A worker renews its long poll every minute, and Temporal remembers a dead one for five. */
const POLL_LIFE_MS = 90_000;
const WORKFLOW_QUEUE = 1;

/** How many workers have asked for work lately. */
export async function countWorkers(client: Client, taskQueue: string): Promise<number> {
  const { pollers } = await client.workflowService.describeTaskQueue({
    namespace: client.options.namespace,
    taskQueue: { name: taskQueue },
    taskQueueType: WORKFLOW_QUEUE,
  });
  return pollers.filter(
    ({ lastAccessTime }) => Date.now() - Number(lastAccessTime?.seconds) * 1000 < POLL_LIFE_MS,
  ).length;
}
