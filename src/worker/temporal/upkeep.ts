import { setTimeout as sleep } from 'node:timers/promises';
import { InputError } from '../../messages/errors.ts';
import type { Logger } from '../../messages/logger.ts';
import type { Readiness } from '../../messages/readiness.ts';
import type { Triggers } from '../triggers/start.ts';
import type { Waker } from '../triggers/waker.ts';
import { temporalMessage } from './client.ts';
import { endOldRuns } from './end-old-runs.ts';
import type { TemporalLink } from './link.ts';
import { lostRunSearch } from './lost-runs.ts';
import { requireOwnQueue } from './own-queue.ts';

const CHECK_MS = 2000;
/**
 * The interval between searches for lost runs. It is also about the longest lag of Temporal's visibility
 * index.
 */
const REVIEW_MS = 10_000;

/** The task queue that a worker serves. */
export interface Queue {
  readonly temporal: TemporalLink;
  readonly taskQueue: string;
  /** The controller's namespace. */
  readonly namespace: string;
  readonly identity: string;
  readonly logger: Logger;
  readonly readiness: Readiness;
  readonly signal: AbortSignal;
}

/**
 * Fails if another installation uses the task queue, and terminates the runs that an earlier release left
 * open on it.
 */
export async function claimQueue(queue: Queue): Promise<void> {
  const { temporal, taskQueue, namespace, identity, logger, readiness } = queue;
  await readiness.waitFor('Temporal', async () => {
    await requireOwnQueue(temporal.client, taskQueue, identity);
    const runs = await endOldRuns(temporal.client, taskQueue, namespace);
    if (runs > 0) logger.info({ runs }, 'ended the open runs of an earlier release');
  });
}

/**
 * Checks Temporal periodically. If its database was replaced, all pending wakes are lost, so everything is
 * reconciled again from the cluster's state.
 */
export async function watchTemporal(queue: Queue, firstId: string, triggers: Triggers): Promise<never> {
  const { temporal, readiness, signal } = queue;
  for (let known = firstId; ;) {
    await sleep(CHECK_MS, undefined, { signal });
    const id = await temporal.check().catch(() => {
      // These wakes are queued until Temporal is back. If that takes long, their apps get a
      // `StaleStatusWarning`.
      triggers.wakeUnfinished('the app had unfinished work when Temporal became unreachable');
      return readiness.waitFor('Temporal', () => temporal.check());
    });
    if (id !== known) triggers.wakeAll("Temporal's database was replaced");
    known = id;
  }
}

/**
 * Periodically restarts runs that were terminated or could not be replayed. Throws if an installation that
 * started earlier uses the same task queue.
 */
export async function reviewQueue(queue: Queue, waker: Waker): Promise<never> {
  const { temporal, taskQueue, identity, logger, signal } = queue;
  const wakeLostRuns = lostRunSearch(temporal.client, taskQueue, waker);
  for (let isFirst = true; ; isFirst = false) {
    await sleep(REVIEW_MS, undefined, { signal });
    if (isFirst) await claimQueue(queue);
    try {
      await temporal.client.withDeadline(Date.now() + 3 * REVIEW_MS, async () => {
        await requireOwnQueue(temporal.client, taskQueue, identity);
        await wakeLostRuns();
      });
    } catch (error) {
      if (error instanceof InputError) throw error;
      logger.debug({ error: temporalMessage(error) }, 'cannot search for runs that were lost');
    }
  }
}
