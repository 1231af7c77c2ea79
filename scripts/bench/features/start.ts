import { join } from 'node:path';
import { applicationManifest } from '../../../test/support/app.ts';
import { TIPHYS } from '../../../test/support/cli.ts';
import { createRepo } from '../../../test/support/git.ts';
import { NAMESPACE } from '../contenders.ts';
import { configMapApps } from '../sources.ts';
import type { Bench } from './bench.ts';
import { command } from './interfaces.ts';

/** The commands that do the least, so that their time is the CLI's start. `otherBuild` gets a row below each. */
export async function timeStart(bench: Bench, otherBuild: string | undefined): Promise<void> {
  const repo = await createRepo(configMapApps(['web'], '1'));
  const app = applicationManifest({ name: 'web', repo, path: 'web', metadata: { namespace: NAMESPACE } });
  await repo.commit({ 'app.yaml': app });
  await bench.client.create(app);
  const commands = [
    ['`--version`', '--version', /^\d+\.\d+/],
    ['`--help`', '--help', /help for command/],
    ['`app list`, 1 app', 'app list', /^web /m],
    ['`render`, 1 app', `render ${join(repo.dir, 'app.yaml')}`, /web-9/],
  ] as const;
  for (const [title, args, ending] of commands)
    for (const program of otherBuild ? [TIPHYS, otherBuild] : [TIPHYS]) {
      const work = command(bench, args, ending, program);
      await work.run();
      await bench.row(program === TIPHYS ? title : `${title}, the other build`, { ...work, times: 5 });
    }
}
