import { fileURLToPath } from 'node:url';
import { once } from 'node:events';
import { DefaultLogger, NativeConnection, Runtime, Worker } from '@temporalio/worker';
import type { Activities } from '../../activities/index.ts';
import { messageOf } from '../../messages/errors.ts';
import type { Logger } from '../../messages/logger.ts';
import { admitTasks } from './admission.ts';
import { connectionOptions, type TemporalOptions } from './client.ts';
import type { Queue } from './upkeep.ts';

/** The build puts the bundle beside the program. */
const WORKFLOW_BUNDLE = fileURLToPath(new URL('workflows.js', import.meta.url));

const MOST_WORKFLOW_TASKS = 32;

/** SDK messages that are dropped, because Tiphys logs failed syncs and retried steps itself. */
const REPEATS_OUR_LOG = /^(?:Workflow failed|Activity failed)$/;

/**
 * The SDK's error code for workflow code that was interrupted after 5 s: it looped, or the process was frozen
 * or starved of CPU.
 */
const INTERRUPTED_CODE = 'TMPRL1101';

/** Sends the SDK's warnings to the worker's log, and stops the SDK from handling process signals. */
function installRuntime(logger: Logger, onInterrupted: () => void): void {
  const sdkLogger = new DefaultLogger('WARN', ({ level, message, meta }) => {
    if (REPEATS_OUR_LOG.test(message)) return;
    const error = meta?.['error'] === undefined ? undefined : messageOf(meta['error']);
    if ([error, meta?.['failure']].join().includes(INTERRUPTED_CODE)) onInterrupted();
    logger[level === 'ERROR' ? 'error' : 'warn'](
      { from: 'temporal', workflow: meta?.['workflowId'], error },
      message,
    );
  });
  Runtime.install({
    logger: sdkLogger,
    shutdownSignals: [],
    telemetryOptions: { logging: { filter: { core: 'WARN', other: 'ERROR' }, forward: {} } },
  });
}

async function createTemporalWorker(
  options: TemporalOptions,
  { taskQueue, identity }: Queue,
  activities: Activities,
): Promise<Worker> {
  const connection = await NativeConnection.connect(connectionOptions(options));
  return Worker.create({
    connection,
    namespace: options.temporalNamespace,
    taskQueue,
    identity,
    activities,
    workflowBundle: { codePath: WORKFLOW_BUNDLE },
    // Fail a run that cannot be replayed, or Temporal would retry it forever. A new run then resumes from the
    // cluster's state.
    workflowFailureErrorTypes: { '*': ['NondeterminismError'] },
    maxCachedWorkflows: 300,
    tuner: {
      workflowTaskSlotSupplier: admitTasks(MOST_WORKFLOW_TASKS),
      // Regular activities mostly wait for slow servers, so allow many, or those would use up all the slots.
      activityTaskSlotSupplier: admitTasks(2000),
      localActivityTaskSlotSupplier: { type: 'fixed-size', numSlots: 2 * MOST_WORKFLOW_TASKS },
      nexusTaskSlotSupplier: { type: 'fixed-size', numSlots: 1 },
    },
    maxConcurrentActivityTaskPolls: 4,
    // Together with the task and heartbeat timeouts, these move a dead worker's work to another within 15
    // seconds.
    stickyQueueScheduleToStartTimeout: '3s',
    maxHeartbeatThrottleInterval: '1s',
    shutdownGraceTime: '2s',
    shutdownForceTime: '8s',
  });
}

/**
 * Runs workflows and steps until the signal aborts. All workflows share one JavaScript context. If workflow
 * code is interrupted, that context is in an unknown state, so the SDK's worker is replaced with a new one.
 */
export async function serveQueue(
  options: TemporalOptions,
  queue: Queue,
  activities: Activities,
): Promise<void> {
  const { temporal, logger, readiness, signal } = queue;
  let interrupted = new AbortController();
  installRuntime(logger, () => interrupted.abort());
  while (!signal.aborted) {
    const worker = await readiness.waitFor('Temporal', () =>
      createTemporalWorker(options, queue, activities),
    );
    temporal.attach(worker);
    interrupted = new AbortController();
    const ended = AbortSignal.any([signal, interrupted.signal]);
    try {
      await worker.runUntil(async () => ended.aborted || once(ended, 'abort'));
    } catch (error) {
      if (!interrupted.signal.aborted) throw error;
    }
    if (signal.aborted) return;
    logger.warn({}, 'workflow code was interrupted after 5 s; restarting the workflow thread');
    await worker.connection?.close().catch(() => undefined);
  }
}
