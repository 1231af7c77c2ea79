import { namespaceManifest } from '../../src/install/manifests.ts';
import { Annotation, ARGO_API_VERSION, IN_CLUSTER } from '../../src/model/names.ts';
import type { KubeObject } from '../../src/model/object.ts';
import { OUTCOME_ANNOTATION } from '../../src/dev/sandbox/fake-status.ts';
import { clusterHelpers, createRepo, type Repo, uniqueName, until, type World } from '../support/index.ts';
import type { Journal } from './journal.ts';
import { type Observation, observe, shortfalls, splitKey } from './observe.ts';
import type { Scenario, Step } from './types.ts';

const NUDGE_MS = 8000;

export interface Stage {
  readonly world: World;
  readonly journal: Journal;
  readonly controller: 'tiphys' | 'argoCd';
  /** For each step. */
  readonly timeoutMs?: number;
}

export interface Played {
  readonly id: string;
  readonly observations: Observation[];
  /** Empty if every step went as expected. */
  readonly faults: string[];
}

async function createApp(world: World, id: string, repo: Repo, scenario: Scenario) {
  const { project, syncPolicy = {}, metadata, source } = scenario;
  if (project)
    await world.apply({
      apiVersion: ARGO_API_VERSION,
      kind: 'AppProject',
      metadata: { name: id },
      spec: project,
    });
  const destination = { server: IN_CLUSTER.server, namespace: id };
  const spec = { project: project ? id : 'default', destination, ...scenario.spec };
  await world.createApp({ name: id, repo, source, syncPolicy, metadata, spec });
}

async function act(world: World, id: string, step: Step) {
  const target = clusterHelpers(world.client, id);
  const app = world.app(id);
  for (const [key, patch] of Object.entries(step.patch ?? {})) await target.patch(...splitKey(key), patch);
  if (step.remove) await target.delete(...splitKey(step.remove));
  if (step.edit)
    await app.patch(JSON.parse(JSON.stringify(step.edit).replace('$NOW', new Date().toISOString())));
  if (step.commit && !step.deleteApp) await app.refresh();
  if (step.sync) {
    const operation = { sync: step.sync, initiatedBy: { username: 'test' }, ...step.operation };
    // As Argo CD's API server asks for a sync: its controller would take the last one's results for its own.
    await app.patch({ operation, status: { operationState: null } });
  }
  if (step.release) {
    const isHeld = (pod: KubeObject) => pod.metadata.annotations?.[OUTCOME_ANNOTATION] === 'hold';
    const pods = await until(
      'a pod is held',
      () => target.list('Pod'),
      (found) => found.some(isHeld),
    );
    for (const { metadata } of pods.filter(isHeld))
      await target.patch('Pod', metadata.name, { metadata: { annotations: { [OUTCOME_ANNOTATION]: null } } });
  }
  if (step.deleteApp) await app.delete();
}

function nudge(world: World, id: string) {
  const annotations = { [Annotation.refresh]: 'normal' };
  return world
    .app(id)
    .patch({ metadata: { annotations } })
    .catch(() => undefined);
}

/** Waits until a step has had its outcome, and still has it after one more refresh. */
async function outcomeOf(
  { world, journal, controller, timeoutMs }: Stage,
  id: string,
  step: Step,
  from: number,
) {
  const expected = { ...step.expect, ...(controller === 'argoCd' && step.argoCd) };
  let last: Observation | undefined;
  const look = async () => (last = await observe(world, id, journal(id), from, expected));
  const wait = () =>
    until('the step ends', look, (seen) => shortfalls(expected, seen).length === 0, { timeoutMs });
  // Argo CD leaves some changes to its three-minute poll. Tiphys gets no such help.
  const poll = controller === 'argoCd' ? setInterval(() => void nudge(world, id), NUDGE_MS) : undefined;
  try {
    const { app } = await wait();
    const isSkipped = (await world.app(id).get())?.metadata.annotations?.[Annotation.skipReconcile];
    // Argo CD does not answer a refresh while a deletion fails.
    const isWaiting = expected.app === 'deleting' && controller === 'tiphys';
    if ((app === 'there' || isWaiting) && !isSkipped) await world.app(id).refresh();
    return { seen: await wait(), faults: [] };
  } catch (error) {
    if (last === undefined) throw error;
    const faults = shortfalls(expected, last);
    return {
      seen: last,
      faults: [...(faults.length > 0 ? faults : [String(error)]), ...last.messages.filter(Boolean)],
    };
  } finally {
    clearInterval(poll);
  }
}

/** Plays a scenario to its end or its first fault. Its app is then deleted, and what the app made is left. */
export async function play(stage: Stage, template: Scenario): Promise<Played> {
  const { world, journal } = stage;
  const id = uniqueName('s');
  const repo = await createRepo();
  const text = JSON.stringify(template).replaceAll('$ID', id).replaceAll('$HOME', world.namespace);
  const scenario: Scenario = JSON.parse(text.replaceAll('$REPO', repo.url));
  const played: Played = { id, observations: [], faults: [] };
  if (!scenario.withoutNamespace) {
    await world.apply(namespaceManifest(id));
    await until('the journal has the namespace', () => journal(id).length);
  }
  for (const [index, step] of scenario.steps.entries()) {
    const from = journal(id).length;
    if (step.commit) await repo.commit(step.commit);
    if (step.tag) await repo.git('tag', step.tag);
    await clusterHelpers(world.client, id).apply(...((step.apply ?? []) as KubeObject[]));
    if (index === 0) await createApp(world, id, repo, scenario);
    await act(world, id, step);
    const { seen, faults } = await outcomeOf(stage, id, step, from);
    played.observations.push(seen);
    played.faults.push(...faults.map((fault) => `step ${index + 1} of ${id}: ${fault}`));
    if (faults.length > 0) return played;
  }
  if (played.observations.at(-1)?.app !== 'gone')
    await world.app(id).patch({ metadata: { finalizers: null } });
  await world.app(id).delete();
  return played;
}

/** Scenarios that can run at the same time, since they need the same `argocd-cm`. */
export function bySettings(scenarios: readonly Scenario[]) {
  const textOf = ({ settings = {} }: Scenario) => JSON.stringify(settings);
  return [...new Set(scenarios.map(textOf))].map((text) => ({
    settings: JSON.parse(text) as Record<string, string>,
    scenarios: scenarios.filter((scenario) => textOf(scenario) === text),
  }));
}
