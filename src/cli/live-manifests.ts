import type { KubeObject } from '../model/object.ts';
import { getApp } from '../operate/apps.ts';
import { type LiveFlags, renderLiveApplication } from './live-application.ts';
import { operate } from './operating.ts';

/** The manifests that an Application in the cluster deploys, rendered on this machine for its real destination. */
export function liveManifests(name: string, flags: LiveFlags): Promise<readonly KubeObject[]> {
  return operate(flags, async (installation) =>
    renderLiveApplication(await getApp(installation, name), flags),
  );
}
