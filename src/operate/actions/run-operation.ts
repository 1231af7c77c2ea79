import { randomUUID } from 'node:crypto';
import { infoOf, isPartial, isRunning, withInfo } from '../../state/operation.ts';
import type { Application } from '../../model/application.ts';
import { OperationInfo } from '../../model/names.ts';
import { InputError } from '../../messages/errors.ts';
import type { Operation, OperationState } from '../../model/operation.ts';
import { hasOperation } from '../../model/target.ts';
import { changeApp, shownName } from '../apps.ts';
import { follow, refreshApp, requireReconciled } from '../wait/follow.ts';
import { type Installation, whoAmI } from '../installation.ts';
import { operationUnderWay } from '../wait/readiness.ts';
import { windowBlock } from './sync-window.ts';

export interface OperationOutcome {
  readonly app: Application;
  /** Why the command should fail, if it should. */
  readonly fault?: string | undefined;
}

/** Writes the app's `operation` field. Throws if the app already has an operation. */
export async function requestOperation(
  installation: Installation,
  app: Application,
  build: (current: Application) => Operation,
): Promise<Application> {
  const name = shownName(installation, app);
  const [username, block] = await Promise.all([whoAmI(installation), windowBlock(installation, app)]);
  // Refuse now. Otherwise the controller would hold the request, and deploy unattended when the window allows it.
  if (block !== undefined && !build(app).sync?.dryRun) throw new InputError(`cannot sync ${name}: ${block}`);
  return changeApp(installation, app, (current) => {
    if (current.metadata.deletionTimestamp) throw new InputError(`${name} is being deleted`);
    requireReconciled(installation, current);
    if (hasOperation(current)) {
      throw new InputError(
        `another operation is already in progress on ${name}: wait with "tiphys app wait ${name} --operation", or stop it with "tiphys app terminate ${name}"`,
      );
    }
    return { operation: { ...build(current), initiatedBy: { username } } };
  });
}

function faultOf(state: OperationState, app: Application): string | undefined {
  if (state.phase !== 'Succeeded') return `the operation ended as ${state.phase}: ${state.message ?? ''}`;
  if (state.operation.sync?.dryRun || isPartial(state.operation) || app.status?.sync?.status === 'Synced')
    return undefined;
  const left = state.syncResult?.resources?.filter(({ status }) => status === 'PruneSkipped').length ?? 0;
  const hint = state.operation.sync?.prune ? '' : ' (use --prune)';
  return left > 0
    ? `${left} ${left === 1 ? 'resource requires' : 'resources require'} pruning${hint}`
    : undefined;
}

/** Requests an operation and follows it until it ends. */
export async function runOperation(
  installation: Installation,
  app: Application,
  build: (current: Application) => Operation,
): Promise<OperationOutcome> {
  const name = shownName(installation, app);
  const ticket = randomUUID();
  const isOurs = (operation: Operation | undefined): boolean =>
    infoOf(operation, OperationInfo.ticket) === ticket;
  const ended = await follow(installation, app, {
    start: () =>
      requestOperation(installation, app, (current) =>
        withInfo(build(current), { [OperationInfo.ticket]: ticket }),
      ),
    awaited: (current) => {
      const state = current.status?.operationState;
      if (isOurs(state?.operation) && !isRunning(state)) return undefined;
      if (isOurs(state?.operation) || isOurs(current.operation)) return operationUnderWay(current);
      throw new Error(`the request to sync ${name} was withdrawn or replaced`);
    },
  });
  const state = ended.status?.operationState;
  if (state === undefined || ended.metadata.deletionTimestamp)
    return { app: ended, fault: state && faultOf(state, ended) };
  // Refresh first, so that a following command such as `app wait` does not see the health from before the sync.
  const fresh = state.operation.sync?.dryRun ? ended : await refreshApp(installation, ended);
  const { operation: _, ...rest } = fresh;
  return {
    app: { ...rest, status: { ...fresh.status, operationState: state } },
    fault: faultOf(state, fresh),
  };
}
