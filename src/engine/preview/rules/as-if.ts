import type { Application } from '../../../model/application.ts';
import type { Operation, OperationState } from '../../../model/operation.ts';
import { claimRequest } from '../../sync/rules/start-operation.ts';

/**
 * The app as it would be after a worker had started this request. It gets a made-up `resourceVersion`, so that no
 * cache confuses it with a stored version.
 */
export function asIfRequested(
  stored: Application,
  request: Operation,
  start: { readonly id: string; readonly now: string },
): { readonly app: Application; readonly state: OperationState } {
  const state = claimRequest(stored, request, start);
  const metadata = { ...stored.metadata, resourceVersion: `preview-${start.id}` };
  const app = {
    ...stored,
    metadata,
    operation: request,
    status: { ...stored.status, operationState: state },
  };
  return { app, state };
}
