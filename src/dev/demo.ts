import { readdir, readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { install } from '../install/install.ts';
import type { KubeClient } from '../kube/types.ts';
import { keyOf, type KubeObject } from '../model/object.ts';
import { readYaml } from '../yaml/read.ts';
import { ensureRepository } from './demo-repository.ts';
import type { StartupReport } from './progress.ts';

/** The placeholder URL in the example Applications, which is replaced by the demo's local repository. */
const EXAMPLE_URL = 'https://example.com/demo.git';
const HEALTHY_APPS = ['api', 'billing', 'shop', 'website', 'fleet-dev', 'fleet-staging'];
const [GOOD_RELEASE, BAD_RELEASE] = ['1.4.2', '1.5.0'];
const PATIENCE_MS = 120_000;

export interface DemoStage {
  readonly git: string;
  readonly client: KubeClient;
  readonly progress: StartupReport;
  readonly namespace: string;
  readonly examples: string;
  readonly repository: string;
}

async function readExample(file: string, repository: string, namespace: string): Promise<KubeObject> {
  const url = JSON.stringify(pathToFileURL(repository).href);
  const text = (await readFile(file, 'utf8')).replaceAll(EXAMPLE_URL, () => url);
  const object = readYaml(text, file) as KubeObject;
  return { ...object, metadata: { ...object.metadata, namespace } };
}

async function deployExamples(stage: DemoStage): Promise<boolean> {
  const { git, examples, repository, namespace } = stage;
  const apps = join(examples, 'apps');
  const except = [apps, join(examples, 'incident')];
  await ensureRepository(git, repository, [{ folder: examples, except, message: 'Add the example apps' }]);
  const read = (name: string): Promise<KubeObject> => readExample(join(apps, name), repository, namespace);
  await install(stage.client, await Promise.all((await readdir(apps)).map(read)));
  return stage.progress.until(HEALTHY_APPS, 'Healthy', PATIENCE_MS);
}

/** Deploys the good release of an app, then the bad one. The app has its own repository, with a tag for each. */
async function causeIncident(stage: DemoStage): Promise<boolean> {
  const { client, progress } = stage;
  const [folder, repository] = [join(stage.examples, 'incident'), `${stage.repository}-checkout`];
  await ensureRepository(stage.git, repository, [
    { folder: join(folder, GOOD_RELEASE), tag: GOOD_RELEASE, message: 'Take orders' },
    { folder: join(folder, BAD_RELEASE), tag: BAD_RELEASE, message: 'Shorten the names of settings' },
  ]);
  const app = await readExample(join(folder, 'application.yaml'), repository, stage.namespace);
  await install(client, [app]);
  if (!(await progress.until([app.metadata.name], 'Healthy', PATIENCE_MS))) return false;
  await client.patch(keyOf(app), 'merge', { spec: { source: { targetRevision: BAD_RELEASE } } });
  return progress.until([app.metadata.name], 'Degraded', PATIENCE_MS);
}

/** Deploys the example apps, and breaks one on purpose. False if they did not reach those states in time. */
export async function stageDemo(stage: DemoStage): Promise<boolean> {
  return (await Promise.all([deployExamples(stage), causeIncident(stage)])).every(Boolean);
}

export const STEPS_IN_CONSOLE = `  1. Open checkout, at the top of the list. Read why it is Degraded, and its log.
  2. Roll it back.
  3. Open the rollout of fleet, and approve prod.
`;

export const STEPS_IN_TERMINAL = `  4. Commit a change, and wait until it is deployed:
       echo 'replicas: 3' > "$DEMO/helm/live.yaml" && git -C "$DEMO" commit -am 'Scale the shop'
       tiphys app wait shop --revision HEAD
  5. Delete something by hand, wait until it is back, and ask what happened:
       kubectl -n demo-website delete deployment website
       tiphys app refresh website && tiphys app wait website && tiphys app why website
  6. Ship a release of fleet, approve it in your name, and undo it:
       echo 'version: 2' > "$DEMO/rollout/values.yaml" && git -C "$DEMO" commit -am 'Release version 2'
       tiphys app wait fleet-staging --revision HEAD
       tiphys rollout approve fleet --step 3 --reason 'staging looks good' && tiphys rollout status fleet --watch
       tiphys rollout undo fleet --reason 'just trying' && tiphys rollout status fleet --watch
`;
