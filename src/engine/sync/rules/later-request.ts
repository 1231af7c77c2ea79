import { canonicalJson } from '../../../formats/json.ts';
import type { Application } from '../../../model/application.ts';
import type { Operation } from '../../../model/operation.ts';
import { requestDigest } from '../../../state/operation.ts';
import { progressOf } from '../../../state/progress.ts';

const isSame = (a: unknown, b: unknown): boolean => canonicalJson(a) === canonicalJson(b);

function changedFields<Fields extends object>(now: Fields | undefined, before: Fields | undefined): Fields {
  const entries = Object.entries(now ?? {}).filter(
    ([name, value]) => !isSame(value, before?.[name as keyof Fields]),
  );
  return Object.fromEntries(entries) as Fields;
}

/** Whether the `operation` field still holds the request that started the running operation. */
export function isAnswered(app: Application): boolean {
  // An operation that Argo CD started has no recorded digest. Assume that the current request started it.
  const { request = requestDigest(app.operation) } = progressOf(app);
  return request === requestDigest(app.operation);
}

/**
 * The value of the `operation` field after the running operation ends: null, unless someone has requested another
 * sync meanwhile. A request that was merge-patched over an automated sync's request is stripped of the fields that it
 * inherited, such as the revision and the resources.
 */
export function requestAfter(app: Application): Operation | null {
  const { operation } = app;
  const running = app.status?.operationState?.operation;
  if (operation === undefined || isAnswered(app)) return null;
  if (!operation.initiatedBy?.automated || !running?.initiatedBy?.automated) return operation;
  const info = operation.info?.filter((entry) => !running.info?.some((other) => isSame(entry, other)));
  return {
    sync: { ...changedFields(operation.sync, running.sync), prune: operation.sync?.prune },
    initiatedBy: changedFields(operation.initiatedBy, running.initiatedBy),
    info: info?.length ? info : undefined,
    retry: isSame(operation.retry, running.retry) ? undefined : operation.retry,
  };
}
