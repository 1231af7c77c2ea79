import type { Client } from '@temporalio/client';

/**
 * A live worker renews its long poll every minute, but Temporal lists a dead one for five. Older pollers are
 * ignored.
 */
const POLL_LIFE_MS = 90_000;
const WORKFLOW_QUEUE = 1;

/** The identities of the workers that polled this task queue recently. */
export async function recentPollers(client: Client, taskQueue: string): Promise<string[]> {
  const { pollers } = await client.workflowService.describeTaskQueue({
    namespace: client.options.namespace,
    taskQueue: { name: taskQueue },
    taskQueueType: WORKFLOW_QUEUE,
  });
  return pollers
    .filter(({ lastAccessTime }) => Date.now() - Number(lastAccessTime?.seconds) * 1000 < POLL_LIFE_MS)
    .map(({ identity }) => identity ?? '');
}
