import type { KubeObject } from '../model/object.ts';
import { type LocalFlags, localFolders } from '../offline/local-app.ts';
import { getApp } from '../operate/apps.ts';
import { askedRevisions, type RevisionFlags } from '../operate/sync-request.ts';
import { renderLiveApplication } from './live-application.ts';
import { operate, type OperatingOptions } from './operating.ts';

export interface LiveFlags extends OperatingOptions, RevisionFlags, LocalFlags {
  readonly pluginDir?: string;
}

/** What an app of a cluster deploys to its real destination, rendered on this machine. */
export function liveManifests(name: string, flags: LiveFlags): Promise<readonly KubeObject[]> {
  const { kubeconfig, context, namespace, pluginDir } = flags;
  const { root, path } = localFolders(flags);
  const local = root === undefined || path === undefined ? undefined : { root, path };
  return operate(flags, async (installation) => {
    const app = await getApp(installation, name);
    const fullName = `${app.metadata.namespace}/${app.metadata.name}`;
    return renderLiveApplication({
      kubeconfig,
      context,
      namespace,
      pluginDir,
      local,
      name: fullName,
      revisions: askedRevisions(app, flags),
    });
  });
}
