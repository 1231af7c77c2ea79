// What a user does to a fleet of apps, each timed until the apps show it.
import { createRepo, type Files, type Repo } from '../../test/support/git.ts';
import { NAMESPACE } from './contenders.ts';
import { configMapApps } from './sources.ts';
import type { Measurement } from './measure.ts';
import type { Track } from './track.ts';

/** A cell of the table: a timed work with a remark, or text. */
export type Result = (Measurement & { readonly remark?: string }) | string;

/** Some rows of the table, which run in order on a control plane of their own. */
export type Rows = (run: {
  readonly track: Track;
  /** The number of apps to take, for so many at full size. */
  readonly scaled: (apps: number) => number;
  readonly record: (work: string, result: Result) => void;
}) => Promise<void>;

export interface Works {
  readonly repo: Repo;
  /** Commits the apps' files, and creates the apps. */
  deploy(names: readonly string[], files?: Files): Promise<Measurement>;
  /** Commits a new value for some apps, and asks for a refresh, as a webhook does. */
  change(changed: readonly string[], refreshed?: readonly string[]): Promise<Measurement>;
  remove(names: readonly string[]): Promise<Measurement>;
}

/** Works on the apps of one new repository. `server` is their destination, if not the home cluster. */
export async function openWorks(
  track: Track,
  filesOf: (names: readonly string[], value: string) => Files = configMapApps,
  server?: string,
): Promise<Works> {
  const repo = await createRepo();
  let value = 1;
  const timed = async (
    files: Files,
    names: readonly string[],
    ask: () => Promise<void>,
  ): Promise<Measurement> => {
    const revision = await repo.commit(files);
    return track.measure(() => ask().then(() => track.untilHealthy(names, revision)));
  };
  return {
    repo,
    deploy: (names, files = filesOf(names, '1')) =>
      timed(files, names, () => track.create(names, repo.url, server)),
    change: (changed, refreshed = changed) =>
      timed(filesOf(changed, String(++value)), refreshed, () => track.annotate(refreshed)),
    remove: (names) =>
      track.measure(async () => {
        await track.remove(names);
        await track.until(() => !names.some((name) => track.apps.has(`${NAMESPACE}/${name}`)));
      }),
  };
}

/** Runs a short work on each of some apps, and gives the median by time. */
export async function median(
  names: readonly string[],
  run: (name: string) => Promise<Measurement>,
): Promise<Measurement> {
  const runs: Measurement[] = [];
  for (const name of names) runs.push(await run(name));
  return runs.toSorted((a, b) => a.seconds - b.seconds)[Math.floor(runs.length / 2)]!;
}

/** A first app, so that no contender's start-up is counted. */
export async function warmUp(track: Track, server?: string): Promise<void> {
  await (await openWorks(track, configMapApps, server)).deploy(['first']);
}
