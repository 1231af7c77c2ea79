import type { KubeObject } from '../model/object.ts';
import { getApp } from '../operate/apps.ts';
import { type LiveFlags, renderLiveApplication } from './live-application.ts';
import { operate } from './operating.ts';

/** What an app of a cluster deploys to its real destination, rendered on this machine. */
export function liveManifests(name: string, flags: LiveFlags): Promise<readonly KubeObject[]> {
  return operate(flags, async (installation) =>
    renderLiveApplication(await getApp(installation, name), flags),
  );
}
