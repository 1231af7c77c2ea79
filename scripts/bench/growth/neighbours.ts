// One healthy chart's time from commit to Synced, alone and beside apps that are as bad as can be.
import { setTimeout as sleep } from 'node:timers/promises';
import { createRepo, type Files } from '../../../test/support/git.ts';
import { NAMESPACE } from '../contenders.ts';
import { figure } from '../report.ts';
import { configMapsOf, namesOf } from '../sources.ts';
import type { Track } from '../track.ts';
import { workerPeak } from './strain.ts';

const COMMITS = 15;
/** A new worker is slower for its first syncs, which would flatter the ratios. */
const WARMING_COMMITS = 15;
const REFRESH_EVERY_MS = 500;
const ENDLESS =
  '{{ $n := until 10000 }}{{ range $n }}{{ range $n }}{{ range $n }}{{ end }}{{ end }}{{ end }}';

const chart = (name: string, template: string | object): Files => ({
  [`${name}/Chart.yaml`]: { apiVersion: 'v2', name, version: '1.0.0' },
  [`${name}/templates/all.yaml`]: template,
});

/** 30 MB. */
function millionKeys(): string {
  const keys = Array.from(
    { length: 1e6 },
    (_, index) => `  key-${String(index).padStart(7, '0')}: a-small-value\n`,
  );
  return `apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: huge\ndata:\n${keys.join('')}`;
}

/** Deploys the healthy app. What it gives takes that through some commits, and gives the seconds of each. */
async function healthyApp(track: Track): Promise<(commits: number) => Promise<number[]>> {
  const names = ['healthy'];
  let value = 0;
  const nextFiles = (): Files => chart('healthy', configMapsOf('healthy', String(value++)));
  const repo = await createRepo(nextFiles());
  await track.create(names, repo.url);
  await track.untilHealthy(names, await repo.head());
  return async (commits) => {
    const seconds: number[] = [];
    while (seconds.length < commits) {
      const revision = await repo.commit(nextFiles());
      const startedAt = performance.now();
      await track.annotate(names);
      await track.untilHealthy(names, revision);
      seconds.push((performance.now() - startedAt) / 1000);
    }
    return seconds;
  };
}

async function whileRefreshing<Result>(
  track: Track,
  names: readonly string[],
  work: Promise<Result>,
): Promise<Result> {
  const done = work.then(() => true);
  do await track.annotate(names);
  while (!(await Promise.race([done, sleep(REFRESH_EVERY_MS, false)])));
  return work;
}

const medianOf = (values: readonly number[]): number =>
  values.toSorted((a, b) => a - b)[values.length >> 1] ?? NaN;

export async function besideBadNeighbours(track: Track): Promise<void> {
  const endless = namesOf('endless', 4);
  const repos = {
    huge: await createRepo({ 'huge/all.yaml': millionKeys() }),
    endless: await createRepo(Object.assign({}, ...endless.map((name) => chart(name, ENDLESS))) as Files),
  };
  const timeCommits = await healthyApp(track);
  await timeCommits(WARMING_COMMITS);
  const alone = await timeCommits(COMMITS);
  function report(when: string, seconds: readonly number[]): void {
    const describe = (value: number): string => `${value.toFixed(2)} s (${figure(value / medianOf(alone))}×)`;
    console.log(
      `A healthy chart, commit to Synced, ${when}: median ${describe(medianOf(seconds))}, worst ${describe(Math.max(...seconds))}, worker ${workerPeak(track)}`,
    );
  }
  /** The first commit comes just as the neighbours do. */
  async function beside(what: string, names: readonly string[], url: string): Promise<void> {
    await track.create(names, url);
    report(`beside ${what}`, await timeCommits(COMMITS));
    report('with those refreshed twice a second', await whileRefreshing(track, names, timeCommits(COMMITS)));
  }

  report('alone', alone);
  await beside('a 30 MB document of a million keys', ['huge'], repos.huge.url);
  const refusal = (): string | undefined =>
    track.apps.get(`${NAMESPACE}/huge`)?.status?.conditions?.[0]?.message;
  await track.until(() => refusal() !== undefined);
  console.log(`    The document's app says: ${refusal()}`);
  // These come last, since nothing but their time limit ends them.
  await beside('four charts that never end', endless, repos.endless.url);
}
