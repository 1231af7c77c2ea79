import { expect, test } from 'vitest';
import { namespaceManifest } from '../../src/install/manifests.ts';
import { Annotation } from '../../src/model/names.ts';
import { recordOf } from '../../src/state/app-record.ts';
import { into } from '../support/data-gate.ts';
import { configMap, createRepo, uniqueName, useWorld } from '../support/index.ts';

const world = await useWorld({ worker: false });
await world.startWorker({ args: ['--poll-interval=0'] });

test('what a commit moves between two of many apps in a repository is handed over, not deleted', async () => {
  const role = {
    apiVersion: 'rbac.authorization.k8s.io/v1',
    kind: 'ClusterRole',
    metadata: { name: uniqueName('moved') },
  };
  const [first, second] = [namespaceManifest(uniqueName('first')), namespaceManifest(uniqueName('second'))];
  const repo = await createRepo({
    'old/all.yaml': [configMap('a'), role, first, second],
    'new/all.yaml': configMap('b'),
    'idle/README.md': 'Nothing to deploy',
  });
  const old = await world.createApp({ repo, path: 'old' });
  const heir = await world.createApp({ repo, path: 'new', syncPolicy: {} });
  const spec = into(await world.createNamespace());
  const crowd = await Promise.all(
    Array.from({ length: 51 }, () => world.createApp({ repo, path: 'idle', spec, syncPolicy: {} })),
  );
  for (const app of [old, ...crowd]) await app.until('is settled', (found) => recordOf(found).settled);

  /** Only the old app hears of the commit, so every other status is out of date. */
  async function expectHandedOver(moved: any[], files: Record<string, any>) {
    const read = () =>
      Promise.all(
        moved.map((it) =>
          world.get(
            it.kind === 'Namespace' ? it.kind : `rbac.authorization.k8s.io/${it.kind}`,
            it.metadata.name,
          ),
        ),
      );
    const uids = (await read()).map((live) => live!.metadata.uid);
    const revision = await repo.commit(files);
    await old.refresh();
    await old.untilHealthy(revision);
    const after = (await read()).map((live) => live?.metadata);
    expect(after.map((it) => it?.uid)).toEqual(uids);
    for (const it of after) expect(it?.annotations?.[Annotation.trackingId]).toMatch(`${heir.name}:`);
  }
  await expectHandedOver([role, first], {
    'old/all.yaml': [configMap('a'), second],
    'new/all.yaml': [configMap('b'), role, first],
  });
  // A Namespace may hold what nobody can apply again, so it is handed over even if the commit changes every app.
  await expectHandedOver([second], {
    'old/all.yaml': [configMap('a')],
    'new/all.yaml': [configMap('b'), role, first, second],
    'idle/all.yaml': configMap('c'),
  });
});
