import { InputError } from '../../messages/errors.ts';
import type { Application } from '../../model/application.ts';
import { isRunning } from '../../state/operation.ts';
import { progressOf } from '../../state/progress.ts';
import type { AppPatch } from '../apps.ts';
import { Annotation } from '../../model/names.ts';

export function runningId(app: Application): string | undefined {
  return isRunning(app.status?.operationState) ? progressOf(app).id : undefined;
}

/** The patch that terminates the running sync, or withdraws one that has not started. */
export function termination(app: Application, name: string, username: string | undefined): AppPatch {
  const id = runningId(app);
  if (id) {
    const annotations = { [Annotation.terminated]: `${id} ${username}` };
    const isNamed = username !== undefined && app.status?.operationState?.phase === 'Running';
    return {
      ...(isNamed && { metadata: { annotations } }),
      status: { operationState: { phase: 'Terminating' } },
    };
  }
  if (app.operation) return { operation: null };
  throw new InputError(`no operation is in progress on ${name}`);
}
