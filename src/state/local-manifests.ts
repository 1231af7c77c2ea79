/** The manifests of `argocd app sync --local`. The status has only their digest, since they may hold Secrets. */
import type { Application } from '../model/application.ts';
import type { KubeObject } from '../model/object.ts';
import type { StateAccess } from './access.ts';
import { appRefOf } from './applications.ts';
import { progressOf } from './progress.ts';
import { loadValue, storeValue, type ValueName } from './stored-values.ts';

interface Local {
  readonly operation: string;
  readonly manifests: readonly KubeObject[];
}

/**
 * The name under which local manifests are stored, if the app's last operation synced some and was no dry
 * run.
 */
export function localManifestsName(app: Application): ValueName | undefined {
  const { manifests, dryRun } = app.status?.operationState?.operation.sync ?? {};
  return manifests?.length && !dryRun ? { app: appRefOf(app), kind: 'plan', id: 'local' } : undefined;
}

export async function keepLocalManifests(
  access: StateAccess,
  app: Application,
  manifests: readonly KubeObject[],
): Promise<void> {
  const name = localManifestsName(app);
  if (name)
    await storeValue<Local>(access, name, { operation: progressOf(app).id, manifests }, { replace: true });
}

export async function loadLocalManifests(
  access: StateAccess,
  app: Application,
): Promise<readonly KubeObject[] | undefined> {
  const name = localManifestsName(app);
  const local = name && (await loadValue<Local>(access, name))?.value;
  return local?.operation === progressOf(app).id ? local.manifests : undefined;
}
