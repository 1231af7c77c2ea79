import { eachOf } from '../../../src/engine/destination/live.ts';
import { IN_CLUSTER } from '../../../src/model/names.ts';
import { applicationManifest } from '../../../test/support/app.ts';
import { createRepo } from '../../../test/support/git.ts';
import { configMap } from '../../../test/support/objects.ts';
import { NAMESPACE, TARGET } from '../contenders.ts';
import { asApplied } from '../settled.ts';
import { namesOf } from '../sources.ts';
import type { Bench } from './bench.ts';
import { deployedStatus } from './deployed.ts';
import { command, withConsole } from './interfaces.ts';

/** An app of `size` ConfigMaps, of which a commit has changed half and removed a tenth. */
export async function timePreviews(bench: Bench, size: number): Promise<void> {
  const name = `preview-${size}`;
  const live = namesOf(name, size).map((each) => configMap(each, { value: '1' }));
  const wanted = live
    .map((object, index) => ({ ...object, data: { value: String(index % 2) } }))
    .slice(size / 10);
  const repo = await createRepo({ 'all.yaml': live });
  const deployed = await repo.head();
  const revision = await repo.commit({ 'all.yaml': wanted });
  const spec = { destination: { server: IN_CLUSTER.server, namespace: TARGET } };
  const app = applicationManifest({ name, repo, syncPolicy: {}, spec, metadata: { namespace: NAMESPACE } });
  const status = deployedStatus(app.spec, live, deployed);
  await eachOf(live, (object) => bench.client.create(asApplied(name, object)));
  await bench.client.create({
    ...app,
    status: { ...status, sync: { ...status.sync, status: 'OutOfSync', revision } },
  });

  const sync = command(
    bench,
    `app sync ${name} --prune --preview-changes`,
    /^(change|delete) +ConfigMap[^]*cancelled/m,
  );
  await bench.row(`Sync preview, ${size} resources: CLI`, sync);
  await withConsole(bench, async (ui) => {
    const dialog = ui.request(`/apps/${NAMESPACE}/${name}/actions`, /"verb":"delete"/, {
      action: 'sync',
      prune: true,
    });
    await bench.row(`Sync preview, ${size} resources: console`, dialog);
  });
  const deletion = command(bench, `app delete ${name} --preview-changes`, new RegExp(`and ${size} deployed`));
  await bench.row(`Deletion preview, ${size} resources: CLI`, deletion);
}
