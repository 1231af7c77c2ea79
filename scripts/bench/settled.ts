import { eachOf } from '../../src/engine/destination/live.ts';
import { Annotation } from '../../src/model/names.ts';
import type { KubeObject } from '../../src/model/object.ts';
import { createRepo, type Files, type Repo } from '../../test/support/git.ts';
import { TARGET } from './contenders.ts';
import { configMapApps, configMapsOf } from './sources.ts';
import type { Track } from './track.ts';

/** The object as a client-side apply for this app leaves it. */
export function asApplied(app: string, object: KubeObject): KubeObject {
  const tracking = { [Annotation.trackingId]: `${app}:/${object.kind}:${TARGET}/${object.metadata.name}` };
  const annotated = (annotations: Record<string, string>): KubeObject => ({
    ...object,
    metadata: { ...object.metadata, namespace: TARGET, annotations },
  });
  return annotated({ ...tracking, [Annotation.lastApplied]: `${JSON.stringify(annotated(tracking))}\n` });
}

/**
 * Synced and Healthy apps of ten ConfigMaps, without the time that their syncs would take: the objects are written
 * first, and the controller finds nothing to do. So the apps have no operation and no history in their status.
 */
export async function settleFleet(
  track: Track,
  names: readonly string[],
  { files, annotations }: { files?: Files; annotations?: Record<string, string> } = {},
): Promise<Repo> {
  const local = await createRepo(files ?? configMapApps(names, '1'));
  // Argo CD matches a webhook only with a URL that has a host.
  const repo = files ? { ...local, url: (await local.serve()).url } : local;
  const objects = names.flatMap((app) => configMapsOf(app, '1').map((object) => asApplied(app, object)));
  await eachOf(objects, (object) => track.client.create(object));
  const revision = await repo.head();
  const { seconds } = await track.measure(async () => {
    await track.create(names, repo.url, undefined, annotations);
    await track.untilHealthy(names, revision);
  });
  console.error(`${names.length} apps with nothing to sync settled in ${seconds.toFixed(1)} s`);
  return repo;
}
