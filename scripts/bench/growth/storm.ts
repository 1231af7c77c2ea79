import { Kind } from '../../../src/kube/kinds.ts';
import type { ApplicationStatus } from '../../../src/model/application.ts';
import type { Repo } from '../../../test/support/git.ts';
import { NAMESPACE } from '../contenders.ts';
import { figure } from '../report.ts';
import type { Track } from '../track.ts';
import { watchStrain, workerPeak } from './strain.ts';

/** The refresh of an app near the front waits in Temporal already; that of the last may still be in the worker. */
const PLACES_IN_BACKLOG = [1, 0.75, 0.5, 0.25, 0.1];

const statusOf = (track: Track, name: string): ApplicationStatus | undefined =>
  track.apps.get(`${NAMESPACE}/${name}`)?.status;

async function timeManualSync(track: Track, name: string): Promise<string> {
  const askedAt = performance.now();
  await track.client.patch({ ...Kind.application, namespace: NAMESPACE, name }, 'merge', {
    operation: { sync: {}, initiatedBy: { username: 'bench' } },
  });
  const since = (): string => `${((performance.now() - askedAt) / 1000).toFixed(2)} s`;
  await track.until(() => track.apps.get(`${NAMESPACE}/${name}`)?.operation !== undefined);
  const told = since();
  await track.until(() => statusOf(track, name)?.operationState?.operation.initiatedBy?.username === 'bench');
  return `${since()}; the API server's watch told of it after ${told}`;
}

/** Refreshes every app after a commit, and meanwhile times the start of some manual syncs. */
export async function syncInStorm(track: Track, names: readonly string[], repo: Repo): Promise<void> {
  const revision = await repo.commit({});
  const strain = watchStrain(track);
  const synced = new Set<string>();
  const { seconds, cpuSeconds } = await track.measure(async () => {
    await track.annotate(names);
    for (const place of PLACES_IN_BACKLOG) {
      const backlog = names.filter(
        (name) => !synced.has(name) && statusOf(track, name)?.sync?.revision !== revision,
      );
      const index = Math.floor(place * (backlog.length - 1));
      const name = backlog[index];
      if (name === undefined) break;
      synced.add(name);
      const waited = await timeManualSync(track, name);
      console.log(
        `A manual sync of number ${index + 1} of ${backlog.length} waiting apps began after ${waited}`,
      );
    }
    await track.untilHealthy(names, revision);
  });
  console.log(
    `${names.length} refreshes: ${figure(seconds)} s, ${figure(cpuSeconds)} CPU s, worker ${workerPeak(track)}`,
  );
  console.log(`    ${await strain()}`);
}
