// The worker's own steps run in this process. The apps' statuses are written directly, as their syncs would leave them.
import { standaloneContext, type StepContext } from '../../../src/engine/context.ts';
import { createDependencies } from '../../../src/engine/create.ts';
import { eachOf } from '../../../src/engine/destination/live.ts';
import { advanceRollout } from '../../../src/engine/rollout/advance.ts';
import { stateOf } from '../../../src/engine/rollout/rules/state.ts';
import { viewOf } from '../../../src/engine/rollout/rules/view.ts';
import { generateApplications } from '../../../src/engine/sets/generate.ts';
import { appsOf, findSet, refOf } from '../../../src/engine/sets/store.ts';
import { inputsAt } from '../../../src/engine/source/inputs.ts';
import type { Application } from '../../../src/model/application.ts';
import { SetAnnotation } from '../../../src/model/applicationset.ts';
import { Annotation } from '../../../src/model/names.ts';
import { sourcesOf } from '../../../src/model/target.ts';
import { recordedTarget } from '../../../src/state/app-record.ts';
import { rollingSync, setManifest, stepFor } from '../../../test/support/applicationset.ts';
import { createRepo } from '../../../test/support/git.ts';
import { NAMESPACE } from '../contenders.ts';
import { configMapsOf, namesOf } from '../sources.ts';
import type { Bench } from './bench.ts';
import { deployedStatus } from './deployed.ts';
import { command, ownCpuSeconds, withConsole } from './interfaces.ts';

export const SET = { namespace: NAMESPACE, name: 'fleet' };
/** Each step's share of the apps. */
const STEPS = { test: 0.01, staging: 0.02, canary: 0.07, prod: 0.9 };
/**
 * For each release, the steps that get it, with a pass after each group. Only the first two releases may reach several
 * steps at once: a step that holds an unfinished release would sync its apps back to that one.
 */
const DEPLOYED_STEPS = [
  [Object.keys(STEPS)],
  [['test', 'staging', 'canary']],
  [['test'], ['staging']],
  [['test']],
];

export interface QueuedRollout {
  readonly apps: readonly Application[];
  /** Changes every app. */
  commit(): Promise<string>;
  pass(checkSource: boolean): Promise<undefined>;
}

/** Writes the app as compared with `revision`, and as Synced if that is also what was `deployed`. */
async function writeCompared(
  context: StepContext,
  app: Application,
  revision: string,
  deployed: string,
): Promise<void> {
  const target = { sources: sourcesOf(app.spec), revisions: [revision] };
  const inputs = await inputsAt(context, app, target);
  const compared = { ...recordedTarget(target, app.spec.destination.namespace), inputs, exact: true };
  const record = JSON.stringify({ version: 3, uid: app.metadata.uid, compared });
  const status = deployedStatus(app.spec, configMapsOf(app.metadata.name, ''), deployed);
  await context.home.patch(refOf(app), 'merge', {
    metadata: { annotations: { [Annotation.record]: record, [Annotation.refresh]: null } },
    operation: null,
    status: {
      ...status,
      sync: { ...status.sync, revision, status: revision === deployed ? 'Synced' : 'OutOfSync' },
    },
  });
}

/** A set of four steps and `size` apps with a folder each. Three releases are under way, the oldest at the last gate. */
export async function seedQueuedRollout({ client, env }: Bench, size: number): Promise<QueuedRollout> {
  const quiet = (): void => undefined;
  const logger = { debug: quiet, info: quiet, warn: quiet, error: quiet };
  const options = { namespace: NAMESPACE, cacheDir: env.TIPHYS_CACHE_DIR };
  const context = standaloneContext(
    createDependencies(options, { connection: client, logger, beforeWrite: quiet }),
  );
  const ids = Object.entries(STEPS).flatMap(([step, share]) => namesOf(step, Math.round(size * share) || 1));
  const repo = await createRepo(
    Object.fromEntries(ids.map((id) => [`${id}/all.json`, JSON.stringify(configMapsOf(id, '')[0])])),
  );
  let version = 0;
  const commit = (): Promise<string> => {
    version++;
    const fileOf = (id: string): string => JSON.stringify(configMapsOf(id, String(version))[0]);
    return repo.commit(Object.fromEntries(ids.map((id) => [`${id}/all.json`, fileOf(id)])));
  };
  const pass = async (checkSource: boolean): Promise<undefined> => {
    const result = await advanceRollout(context, { ...SET, checkSource });
    if (result.kind !== 'advanced') throw new Error(`the rollout did not advance: ${JSON.stringify(result)}`);
    return result.again ? pass(false) : undefined;
  };

  const annotations = { [SetAnnotation.supersede]: 'queue', [SetAnnotation.approveSteps]: '4' };
  await client.create(
    setManifest(SET.name, {
      repo,
      ids,
      metadata: { ...SET, annotations },
      spec: { strategy: rollingSync(...Object.keys(STEPS).map((step) => stepFor(step, 10))) },
      appSpec: { source: { repoURL: repo.url, path: '{{id}}', targetRevision: 'HEAD' } },
    }),
  );
  await generateApplications(context, SET);
  const apps = await appsOf(context, (await findSet(context, SET))!);
  const deployed = new Map<Application, string>();
  let revision = '';
  const compareAndPass = async (some: readonly Application[]): Promise<void> => {
    await eachOf(some, (app) => writeCompared(context, app, revision, deployed.get(app)!));
    await pass(true);
  };
  for (const turns of DEPLOYED_STEPS) {
    revision = await commit();
    for (const steps of turns) {
      const synced = apps.filter((app) => steps.includes(app.metadata.labels?.['env'] ?? ''));
      for (const app of synced) deployed.set(app, revision);
      await compareAndPass(synced);
    }
  }
  await compareAndPass(apps.filter((app) => deployed.get(app) !== revision));
  const set = (await findSet(context, SET))!;
  if (stateOf(set)?.releases.some(({ dropped }) => dropped))
    throw new Error('the queue has dropped a release');
  const queue = viewOf(set).steps.map(({ next }) => next?.number);
  if (queue.join() !== ',4,3,2') throw new Error(`the steps wait with the releases ${queue.join()}`);
  return { apps, commit, pass };
}

export async function timeRollout(bench: Bench, { apps, commit, pass }: QueuedRollout): Promise<void> {
  const passRow = (title: string, checkSource: boolean, times = 1): Promise<void> =>
    bench.row(title, { cpu: ownCpuSeconds, run: () => pass(checkSource), times });
  await passRow(`Rollout of ${apps.length} apps, 3 releases queued: one pass`, false, 3);
  await passRow('The same rollout: a pass that asks Git', true, 3);
  await bench.row('The same rollout: `rollout status`', command(bench, `rollout status ${SET.name}`, /prod/));
  await bench.row('The same rollout: `app list`', command(bench, 'app list', /fleet-test/));
  const approval = command(bench, `rollout approve ${SET.name} --step 4 --dry-run`, /Also synced/);
  await bench.row('The same rollout: `rollout approve --dry-run`', approval);
  await withConsole(bench, async (ui) => {
    const path = `/rollouts/${NAMESPACE}/${SET.name}`;
    await bench.row('The same rollout: its page', { ...ui.request(path, /"step":4/), times: 5 });
    const dialog = ui.request(`${path}/actions`, /Also synced/, { action: 'approve', step: 4 });
    await bench.row('The same rollout: the Approve dialog', dialog);
  });
  await commit();
  await passRow('The same rollout: taking in a commit that changes every app', true);
}
