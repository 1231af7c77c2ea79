import { WorkflowExecutionAlreadyStartedError } from '@temporalio/common';
import { ChildWorkflowFailure, startChild, workflowInfo } from '@temporalio/workflow';
import type { FoundApplication } from '../engine/refresh/read-application.ts';
import type { AppRef } from '../state/applications.ts';
import type { Wake } from '../model/wake.ts';
import { PRIORITY, WORKFLOW_FORMAT, WORKFLOW_TYPE, workflowId } from '../model/workflows.ts';
import { type Labels, searchAttributesOf } from './labels.ts';
import type { Wakes } from './wakes.ts';

const FIRST_PAUSE_MS = 100;
const LONGEST_PAUSE_MS = 5000;

type Kind = 'sync' | 'finalize';
type Child = (app: AppRef) => Promise<{ summary: string }>;

/** The child workflows of a refresh: the app's sync or its finalization. At most one is open at a time. */
export interface Children {
  /**
   * Starts a child. Returns false if this run has an open child, or if that workflow ID is already running.
   */
  start(kind: Kind, found: FoundApplication, wake: Wake, labels?: Labels): Promise<boolean>;
  isOpen(): boolean;
  /** Whether this run has started a sync that is still open. */
  isSyncing(): boolean;
  /** Waits for the next wake, or until `untilMs`. A child sends a wake when it closes. */
  wait(untilMs?: number): Promise<void>;
  /** The summaries of the last three children that closed, oldest first. */
  summaries(): readonly string[];
}

export function superviseChildren(wakes: Wakes): Children {
  let own: Kind | undefined;
  /** A child that an earlier run started. This run cannot await it, so it polls with growing pauses. */
  let inherited: { kind: Kind; pauseMs: number } | undefined;
  let lastPauseMs = 0;
  const summaries: string[] = [];

  function closed(kind: Kind, summary: string): void {
    own = undefined;
    summaries.push(summary);
    wakes.add({ reason: `the ${kind} workflow closed` });
  }

  return {
    async start(kind, { app: { namespace, name, uid }, project, operationReason }, wake, labels) {
      if (own !== undefined) return false;
      const app = { namespace, name, uid };
      try {
        const child = await startChild<Child>(WORKFLOW_TYPE[kind], {
          args: [app],
          workflowId: workflowId(kind, { namespace, name }),
          memo: { ...workflowInfo().memo, format: WORKFLOW_FORMAT[kind] },
          parentClosePolicy: 'ABANDON',
          cancellationType: 'ABANDON',
          workflowTaskTimeout: workflowInfo().taskTimeoutMs,
          staticSummary: (operationReason ?? wake.reason).slice(0, 180),
          typedSearchAttributes: searchAttributesOf({
            ...labels,
            app: `${namespace}/${name}`,
            project,
          }),
          priority: { priorityKey: wake.urgent ? PRIORITY.urgent : PRIORITY.underWay },
        });
        own = kind;
        lastPauseMs = 0;
        child.result().then(
          ({ summary }) => closed(kind, summary),
          (error: unknown) =>
            closed(
              kind,
              `the ${kind} failed: ${error instanceof ChildWorkflowFailure ? error.cause?.message : ''}`,
            ),
        );
        return true;
      } catch (error) {
        if (!(error instanceof WorkflowExecutionAlreadyStartedError)) throw error;
        lastPauseMs = Math.min(Math.max(lastPauseMs * 2, FIRST_PAUSE_MS), LONGEST_PAUSE_MS);
        inherited = { kind, pauseMs: lastPauseMs };
        return false;
      }
    },
    isOpen: () => own !== undefined || inherited !== undefined,
    isSyncing: () => own === 'sync',
    async wait(untilMs) {
      const { kind, pauseMs } = own ? { kind: own, pauseMs: undefined } : (inherited ?? {});
      inherited = undefined;
      await wakes.wait(
        `waiting for the ${kind} workflow to close`,
        pauseMs ?? (untilMs && untilMs - Date.now()),
      );
    },
    summaries: () => summaries.slice(-3),
  };
}
