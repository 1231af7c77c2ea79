import { createRepo, type Repo } from '../../../test/support/git.ts';
import { figure } from '../report.ts';
import { configMapApps } from '../sources.ts';
import type { Track } from '../track.ts';
import { watchStrain, workerPeak } from './strain.ts';

/** Creates all apps at once, and shows whether they become Healthy at a steady rate. */
export async function deployTimed(
  track: Track,
  names: readonly string[],
): Promise<{ repo: Repo; appsPerSecond: number }> {
  const repo = await createRepo(configMapApps(names, '1'));
  const revision = await repo.head();
  const strain = watchStrain(track);
  const rates: number[] = [];
  async function timeTenths(): Promise<void> {
    for (let tenth = 1; tenth <= 10; tenth++) {
      const startedAt = performance.now();
      await track.until(
        () => names.filter((name) => track.isHealthy(name, revision)).length * 10 >= names.length * tenth,
      );
      rates.push(names.length / 10 / ((performance.now() - startedAt) / 1000));
    }
  }
  const { seconds, cpuSeconds } = await track.measure(() =>
    Promise.all([track.create(names, repo.url), timeTenths()]),
  );
  const appsPerSecond = names.length / seconds;
  console.log(
    `${names.length} new apps: ${figure(seconds)} s, ${figure(cpuSeconds)} CPU s, worker ${workerPeak(track)}`,
  );
  console.log(`    ${figure(appsPerSecond)} apps a second; in each tenth ${rates.map(figure).join(', ')}`);
  console.log(`    ${await strain()}`);
  return { repo, appsPerSecond };
}
