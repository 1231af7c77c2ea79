import { setMaxListeners } from 'node:events';
import type { ClientScope } from './types.ts';

/** Both scopes' signals and write guards apply. The inner scope's impersonated user replaces the outer one's. */
export function combineScopes(outer: ClientScope, inner: ClientScope): ClientScope {
  const signal =
    outer.signal && inner.signal
      ? AbortSignal.any([outer.signal, inner.signal])
      : (inner.signal ?? outer.signal);
  // Every request in flight adds a listener, so lift Node's limit.
  if (signal !== undefined) setMaxListeners(0, signal);
  const both = async (): Promise<void> => {
    await outer.beforeWrite?.();
    await inner.beforeWrite?.();
  };
  return {
    signal,
    impersonate: inner.impersonate ?? outer.impersonate,
    impersonateGroups: (inner.impersonate === undefined ? outer : inner).impersonateGroups,
    beforeWrite: outer.beforeWrite && inner.beforeWrite ? both : (inner.beforeWrite ?? outer.beforeWrite),
  };
}
