import { fileURLToPath } from 'node:url';
import { DefaultLogger, NativeConnection, Runtime, Worker } from '@temporalio/worker';
import type { Activities } from '../../activities/index.ts';
import { messageOf } from '../../messages/errors.ts';
import type { Logger } from '../../messages/logger.ts';
import { admitTasks } from './admission.ts';
import { connectionOptions, type TemporalOptions } from './client.ts';

/** The build puts the bundle beside the program. */
const WORKFLOW_BUNDLE = fileURLToPath(new URL('workflows.js', import.meta.url));

const MOST_WORKFLOW_TASKS = 32;

/** A failed sync and a retried step are in our own log already. */
const REPEATS_OUR_LOG = /^(?:Workflow failed|Activity failed)$/;

/** Sends the SDK's warnings to our log, and keeps the signals for ourselves. */
export function installRuntime(logger: Logger): void {
  const sdkLogger = new DefaultLogger('WARN', ({ level, message, meta }) => {
    if (REPEATS_OUR_LOG.test(message)) return;
    const error = meta?.['error'] === undefined ? undefined : messageOf(meta['error']);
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

export async function createTemporalWorker(
  options: TemporalOptions,
  taskQueue: string,
  activities: Activities,
): Promise<Worker> {
  const connection = await NativeConnection.connect(connectionOptions(options));
  return Worker.create({
    connection,
    namespace: options.temporalNamespace,
    taskQueue,
    activities,
    workflowBundle: { codePath: WORKFLOW_BUNDLE },
    // The one option that lifts the SDK's limit of 5 s by the clock on workflow code, which a frozen or starved process
    // reaches with no fault of its own. All workflows share one queue of microtasks, so the rest of the code that was
    // broken off would run as part of the next workflow, whose history could never be replayed again.
    debugMode: true,
    // A run that cannot be replayed would be tried for ever. Failed, it makes way for one that reads the cluster's record.
    workflowFailureErrorTypes: { '*': ['NondeterminismError'] },
    maxCachedWorkflows: 300,
    tuner: {
      workflowTaskSlotSupplier: admitTasks(MOST_WORKFLOW_TASKS),
      // Regular activities mostly wait for a slow server, and those must not use up the slots.
      activityTaskSlotSupplier: admitTasks(2000),
      localActivityTaskSlotSupplier: { type: 'fixed-size', numSlots: 2 * MOST_WORKFLOW_TASKS },
      nexusTaskSlotSupplier: { type: 'fixed-size', numSlots: 1 },
    },
    maxConcurrentActivityTaskPolls: 4,
    // With the task and heartbeat timeouts, these move a dead worker's work on within 15 seconds.
    stickyQueueScheduleToStartTimeout: '3s',
    maxHeartbeatThrottleInterval: '1s',
    shutdownGraceTime: '2s',
    shutdownForceTime: '8s',
  });
}
