import { chooseCluster } from '../../engine/destination/rules/choose-cluster.ts';
import { withGlobalProjects } from '../../engine/project/rules/global-projects.ts';
import { syncWindowVerdict } from '../../engine/project/rules/sync-windows.ts';
import { clusterInfoOf } from '../../kube/cluster-secret.ts';
import type { Application } from '../../model/application.ts';
import { projectNameOf } from '../../model/names.ts';
import { type Installation, listSecrets, withConsoleRights } from '../installation.ts';
import { listProjects } from '../projects.ts';
import { readSettings } from '../settings.ts';

async function findBlock(installation: Installation, app: Application): Promise<string | undefined> {
  const projects = await listProjects(installation);
  const own = projects.find(({ metadata }) => metadata.name === projectNameOf(app.spec));
  if (own === undefined || projects.every(({ spec }) => !spec.syncWindows?.length)) return undefined;
  const { destination } = app.spec;
  const secrets = await listSecrets(installation, 'cluster').catch(() => []);
  const choice = chooseCluster(destination, secrets.map(clusterInfoOf));
  return syncWindowVerdict({
    project: withGlobalProjects(own, await readSettings(installation), projects),
    appName: app.metadata.name,
    cluster:
      choice.kind === 'found'
        ? choice.cluster
        : { name: destination.name ?? '', server: destination.server ?? '' },
    namespace: destination.namespace ?? '',
    manual: true,
    nowMs: Date.now(),
  }).reason;
}

/**
 * Why a sync window blocks a manual sync now. Undefined if the user may not read projects; the controller still
 * enforces the window.
 */
export function windowBlock(installation: Installation, app: Application): Promise<string | undefined> {
  return findBlock(withConsoleRights(installation), app).catch(() => undefined);
}
