import { type Client, WorkflowNotFoundError } from '@temporalio/client';
import { LRUCache } from 'lru-cache';
import { upTo } from '../../cache/memory-limit.ts';
import type { Logger } from '../../messages/logger.ts';
import type { NamespacedName } from '../../model/object.ts';
import { searchAttributesOf } from '../../model/search-attributes.ts';
import { mergeWakes, type Wake, WAKE_SIGNAL } from '../../model/wake.ts';
import {
  PRIORITY,
  WORKFLOW_FORMAT,
  WORKFLOW_TYPE,
  workflowId,
  type WorkflowKind,
} from '../../model/workflows.ts';
import { temporalMessage, withinTime } from '../temporal/client.ts';

const CALLS_AT_ONCE = 4;
/** The rate limit for one workflow: a burst of this many wakes, then one every `WAKE_GAP_MS`. */
const WAKE_BURST = 8;
const WAKE_GAP_MS = 500;
const RETRY_MS = 1000;
const COMPLAIN_EVERY_MS = 30_000;
/** A dead worker's workflow task goes to another worker after this long. */
const TASK_TIMEOUT = '8s';

/**
 * Sends wakes to workflows as Temporal signals. Pending wakes for one workflow are merged, and failed sends
 * are retried.
 */
export interface Waker {
  /**
   * Signals the workflow, and starts it if it is not running. Only a refresh may start a sync or a
   * finalization, so if one of those is not running, the app's refresh is woken instead.
   */
  wake(kind: WorkflowKind, target: NamespacedName, wake: Wake): void;
  /** The wake for this workflow that Temporal has not accepted yet, if any. */
  undelivered(kind: WorkflowKind, target: NamespacedName): Wake | undefined;
  /** The current outage, if the most recent send failed. */
  outage(): { readonly lastedMs: number; readonly cause: string } | undefined;
}

interface Pending {
  readonly kind: WorkflowKind;
  readonly target: NamespacedName;
  readonly wake: Wake;
}

export interface WakerOptions {
  readonly client: Client;
  readonly taskQueue: string;
  /**
   * The controller's namespace. It goes into each run's memo, so that another installation can tell that the
   * run is not its own.
   */
  readonly namespace: string;
  readonly logger: Logger;
  readonly signal: AbortSignal;
}

export function createWaker({ client, taskQueue, namespace, logger, signal }: WakerOptions): Waker {
  const pending = new Map<string, Pending>();
  const ready = { urgent: new Set<string>(), normal: new Set<string>() };
  /** For each workflow, the time at which its burst allowance is fully restored. */
  const burstRestoredAt = new LRUCache<string, number>(upTo(100_000));
  const sending = new Set<Pending>();
  let failing: { readonly since: number; readonly cause: string } | undefined;
  let complainedAt = -Infinity;

  async function send(id: string, { kind, target, wake }: Pending): Promise<void> {
    if (kind === 'sync' || kind === 'finalize') {
      return client.workflow
        .getHandle(id)
        .signal(WAKE_SIGNAL, wake)
        .catch((error: unknown) => {
          if (!(error instanceof WorkflowNotFoundError)) throw error;
          add({ kind: 'refresh', target, wake });
        });
    }
    await client.workflow.signalWithStart(WORKFLOW_TYPE[kind], {
      workflowId: id,
      taskQueue,
      args: [target],
      memo: { format: WORKFLOW_FORMAT[kind], namespace },
      signal: WAKE_SIGNAL,
      signalArgs: [wake],
      workflowTaskTimeout: TASK_TIMEOUT,
      staticSummary: wake.reason.slice(0, 180),
      typedSearchAttributes: searchAttributesOf({ app: `${target.namespace}/${target.name}` }),
      // An ApplicationSet or a repository must not queue behind the refreshes of its own apps, which may be
      // thousands.
      ...(['appset', 'rollout', 'repository'].includes(kind) && {
        priority: { priorityKey: PRIORITY.underWay },
      }),
      // Retries to receivers that are down must not delay syncs.
      ...(kind === 'notify' && { priority: { priorityKey: PRIORITY.notification } }),
      ...(wake.urgent && { priority: { priorityKey: PRIORITY.urgent } }),
    });
    // Best effort: the wake is delivered even if the server cannot change a run's priority.
    if (wake.urgent) await raisePriority(id).catch(() => undefined);
  }

  /**
   * Raises the priority of a run that was already open. A signal alone would leave it at the back of the task
   * queue.
   */
  async function raisePriority(id: string): Promise<void> {
    await client.workflowService.updateWorkflowExecutionOptions({
      namespace: client.options.namespace,
      workflowExecution: { workflowId: id },
      workflowExecutionOptions: { priority: { priorityKey: PRIORITY.urgent } },
      updateMask: { paths: ['priority'] },
    });
  }

  async function deliver(id: string, entry: Pending): Promise<void> {
    try {
      await withinTime(client, () => send(id, entry));
      failing = undefined;
    } catch (error) {
      failing = { since: failing?.since ?? performance.now(), cause: temporalMessage(error) };
      if (!signal.aborted && performance.now() - complainedAt > COMPLAIN_EVERY_MS) {
        complainedAt = performance.now();
        logger.warn({ workflow: id, error: temporalMessage(error) }, 'cannot wake a workflow; trying again');
      }
      add(entry, RETRY_MS);
    }
  }

  function pump(): void {
    for (const queue of [ready.urgent, ready.normal]) {
      for (const id of queue) {
        if (signal.aborted || (sending.size >= CALLS_AT_ONCE && queue === ready.normal)) return;
        if (sending.size >= 2 * CALLS_AT_ONCE) return;
        queue.delete(id);
        const entry = pending.get(id);
        if (entry === undefined) continue;
        pending.delete(id);
        burstRestoredAt.set(id, Math.max(burstRestoredAt.get(id) ?? 0, performance.now()) + WAKE_GAP_MS);
        sending.add(entry);
        void deliver(id, entry).finally(() => {
          sending.delete(entry);
          pump();
        });
      }
    }
  }

  function add({ kind, target, wake }: Pending, notBeforeMs = 0): void {
    const id = workflowId(kind, target);
    const earlier = pending.get(id);
    pending.set(id, { kind, target, wake: mergeWakes(earlier?.wake, wake) });
    if (earlier !== undefined && !wake.urgent) return;
    const throttled = wake.urgent
      ? 0
      : (burstRestoredAt.get(id) ?? 0) - performance.now() - WAKE_BURST * WAKE_GAP_MS;
    const enqueue = (): void => {
      ready[wake.urgent ? 'urgent' : 'normal'].add(id);
      pump();
    };
    const delayMs = Math.max(notBeforeMs, Math.min(throttled, WAKE_GAP_MS));
    if (delayMs > 0) setTimeout(enqueue, delayMs).unref();
    else queueMicrotask(enqueue);
  }

  return {
    wake: (kind, target, wake) =>
      add({ kind, target: { namespace: target.namespace, name: target.name }, wake }),
    undelivered(kind, target) {
      const id = workflowId(kind, target);
      return (pending.get(id) ?? [...sending].find((each) => workflowId(each.kind, each.target) === id))
        ?.wake;
    },
    outage: () => failing && { lastedMs: performance.now() - failing.since, cause: failing.cause },
  };
}
