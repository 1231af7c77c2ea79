import { setTimeout as sleep } from 'node:timers/promises';
import type { KubeClient } from '../kube/types.ts';
import type { Application, HealthStatus } from '../model/application.ts';
import { ARGO_GROUP } from '../model/names.ts';
import type { KubeObject } from '../model/object.ts';

export interface StartupReport {
  /** Waits until all these apps are Synced and have this health. False on a timeout. */
  until(names: readonly string[], health: HealthStatus, timeoutMs: number): Promise<boolean>;
}

function isSyncing({ status }: Application): boolean {
  return status?.operationState?.phase === 'Running';
}

function settledHealth(app: Application): string | undefined {
  return app.status?.sync?.status === 'Synced' && !isSyncing(app) ? app.status.health?.status : undefined;
}

function describe(app: Application): string | undefined {
  const { sync, health, conditions, operationState } = app.status ?? {};
  if (sync === undefined) return undefined;
  const hasFailed = operationState?.phase === 'Failed' || operationState?.phase === 'Error';
  const problem = conditions?.[0]?.message ?? (hasFailed ? operationState.message : undefined);
  if (isSyncing(app)) return 'syncing';
  const revision = (sync.revision ?? '').slice(0, 7);
  const state = `${sync.status.padEnd(10)} ${(health?.status ?? '').padEnd(12)} ${revision}`;
  return `${state}  ${problem?.split('\n')[0] ?? ''}`.trimEnd();
}

/** Prints a line each time an Application's state changes, until the signal aborts. */
export function followApplications(
  client: KubeClient,
  namespace: string,
  say: (line: string) => void,
  signal: AbortSignal,
): StartupReport {
  const seen = new Map<string, { readonly state: string | undefined; readonly health: string | undefined }>();
  const show = (name: string, state: string | undefined): void => {
    if (state !== undefined && state !== seen.get(name)?.state) say(`  ${name.padEnd(16)} ${state}`);
  };
  const onObject = (object: KubeObject): void => {
    const app = object as Application;
    const state = describe(app);
    show(app.metadata.name, state);
    seen.set(app.metadata.name, { state, health: settledHealth(app) });
  };
  const onDelete = ({ metadata }: KubeObject): void => {
    show(metadata.name, 'deleted');
    seen.delete(metadata.name);
  };
  void client
    .scoped({ signal })
    .watch({ group: ARGO_GROUP, kind: 'Application' }, { namespace }, { onObject, onDelete });
  return {
    async until(names, health, timeoutMs) {
      const deadline = Date.now() + timeoutMs;
      while (!names.every((name) => seen.get(name)?.health === health)) {
        if (Date.now() > deadline) return false;
        await sleep(100, undefined, { signal });
      }
      return true;
    },
  };
}
