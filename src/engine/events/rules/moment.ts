import type { Application } from '../../../model/application.ts';
import type { Moment, OperationMoment } from '../../../model/event.ts';
import type { OperationState } from '../../../model/operation.ts';
import { publicMessage } from '../../../state/conditions.ts';

const LONGEST_MESSAGE = 1000;

export function operationMoment(state: OperationState | undefined): OperationMoment | undefined {
  if (state === undefined) return undefined;
  const { phase, message, startedAt, finishedAt, operation, syncResult } = state;
  return {
    phase,
    message: message && publicMessage(message, LONGEST_MESSAGE),
    startedAt,
    finishedAt,
    initiatedBy: operation.initiatedBy,
    dryRun: operation.sync?.dryRun || undefined,
    revision: syncResult?.revision,
    revisions: syncResult?.revisions,
  };
}

export function momentOf({ status }: Application): Moment {
  const { sync, health, operationState } = status ?? {};
  return {
    sync: sync && { status: sync.status, revision: sync.revision, revisions: sync.revisions },
    health: health && { status: health.status, lastTransitionTime: health.lastTransitionTime },
    operation: operationMoment(operationState),
  };
}

function stateAt(now: OperationState | undefined, then: OperationMoment): OperationState {
  const { phase, message, startedAt, finishedAt, initiatedBy, dryRun, revision, revisions } = then;
  const same = now?.startedAt === startedAt && now.syncResult?.revision === revision ? now : undefined;
  return {
    ...same,
    phase,
    message: same?.phase === phase ? same.message : message,
    startedAt,
    finishedAt,
    operation: same?.operation ?? { initiatedBy, sync: { revision, revisions, dryRun } },
    syncResult: revision === undefined ? undefined : { ...same?.syncResult, revision, revisions },
  };
}

/** Rebuilds the app as it was at an event. Fields that the moment does not record come from this later version. */
export function appAt(app: Application, { sync, health, operation }: Moment): Application {
  const { status } = app;
  return {
    ...app,
    status: {
      ...status,
      sync: sync && { ...status?.sync, ...sync },
      health,
      operationState: operation && stateAt(status?.operationState, operation),
    },
  };
}
