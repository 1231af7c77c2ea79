import { setTimeout as sleep } from 'node:timers/promises';
import { listWorkloads, workloadName } from '../argocd/workloads.ts';
import { controlsOf } from '../engine/rollout/rules/controls.ts';
import { isRolling } from '../engine/rollout/rules/steps.ts';
import { viewOf } from '../engine/rollout/rules/view.ts';
import { DORMANT_ROLLOUT } from '../engine/sets/rules/dormant.ts';
import { fieldAt } from '../formats/fields.ts';
import { FORMER_REPLICAS } from '../install/argocd-controllers.ts';
import { WORKER_NAME, WORKER_SELECTOR } from '../install/manifests.ts';
import { Kind } from '../kube/kinds.ts';
import { InputError } from '../messages/errors.ts';
import type { Application } from '../model/application.ts';
import type { ApplicationSet } from '../model/applicationset.ts';
import { isArgoCdController } from '../model/argocd-controllers.ts';
import { type KubeObject, versionedKeyOf } from '../model/object.ts';
import { hasOperation } from '../model/target.ts';
import { recordOf } from '../state/app-record.ts';
import { someOf } from '../state/conditions.ts';
import { readStaleness } from '../state/heartbeats.ts';
import { holdOf } from '../state/hold.ts';
import { listApps, listWherePermitted, shownName } from './apps.ts';
import { BY_CLI, type Installation } from './installation.ts';
import { note, print } from './text.ts';

const DEFAULT_TIMEOUT_MS = 300_000;
const POLL_MS = 500;

function heldInSet(set: ApplicationSet): string | undefined {
  const { gates, soakMs, paused, problems } = controlsOf(set);
  const { phase, message } = viewOf(set);
  if (set.status?.conditions?.some(({ type }) => type === DORMANT_ROLLOUT)) return undefined;
  if (paused) return 'it is paused';
  const isGuarded = gates.size + soakMs.size + problems.length > 0;
  const isHeld =
    phase === 'Aborted' || phase === 'Undone' || viewOf(set).toRevert || (isGuarded && phase !== 'Complete');
  return isHeld ? message : undefined;
}

/**
 * Throws if a gate, pause, hold or rollback is holding something back. Argo CD does not know about those, and
 * would deploy it.
 */
async function assertNothingHeld(installation: Installation, apps: readonly Application[]): Promise<void> {
  const owners = new Set(
    apps.flatMap(({ metadata }) => metadata.ownerReferences?.map(({ uid }) => uid) ?? []),
  );
  const sets = (
    (await listWherePermitted(installation, Kind.applicationSet)) as unknown as ApplicationSet[]
  ).filter(
    (set) =>
      isRolling(set) &&
      (set.metadata.namespace === installation.namespace || owners.has(set.metadata.uid ?? '')),
  );
  const held = [
    ...sets.map((set) => [set, heldInSet(set)] as const),
    ...apps.map(
      (app) => [app, holdOf(app, Date.now())?.message ?? recordOf(app).rolledBackFrom?.reason] as const,
    ),
  ].flatMap(([object, why]) =>
    why === undefined ? [] : [`${object.kind} ${shownName(installation, object)} (${why})`],
  );
  if (held.length > 0)
    throw new InputError(
      `Argo CD would deploy what is held back in ${someOf(held, 20)}: approve, resume, unhold or revert first`,
    );
}

async function waitWhile(timeoutMs: number, what: () => Promise<string | undefined>): Promise<void> {
  let told: string | undefined;
  for (const deadline = Date.now() + timeoutMs; ; await sleep(POLL_MS)) {
    const awaited = await what();
    if (awaited === undefined) return;
    if (Date.now() > deadline) throw new Error(`gave up waiting for ${awaited}`);
    if (awaited !== told) note(`waiting for ${(told = awaited)}`);
  }
}

/** Names the running syncs, if any. Throws if anything is held back. */
async function runningSyncs(installation: Installation): Promise<string | undefined> {
  const apps = await listApps(installation);
  await assertNothingHeld(installation, apps);
  const busy = apps.filter(hasOperation).map((app) => shownName(installation, app));
  return busy.length > 0 ? `the sync of ${someOf(busy)}` : undefined;
}

async function scale({ client }: Installation, workload: KubeObject, replicas: unknown): Promise<void> {
  const patch = { metadata: { annotations: { [FORMER_REPLICAS]: null } }, spec: { replicas } };
  await client.patch(versionedKeyOf(workload), 'merge', patch, BY_CLI);
  print([`${workloadName(workload)}: scaled to ${String(replicas)}`]);
}

async function stopWorkers(
  installation: Installation,
  workers: KubeObject,
  timeoutMs: number,
): Promise<void> {
  const { client, namespace } = installation;
  const labelSelector = Object.entries(WORKER_SELECTOR)
    .map((label) => label.join('='))
    .join();
  await scale(installation, workers, 0);
  try {
    await waitWhile(timeoutMs, async () => {
      const pods = await client.list({ group: '', kind: 'Pod' }, { namespace, labelSelector });
      const alive = pods.filter(
        (pod) => !['Succeeded', 'Failed'].includes(String(fieldAt(pod, 'status', 'phase'))),
      );
      return alive.length > 0 ? 'the workers to stop' : undefined;
    });
    const late = await runningSyncs(installation);
    if (late !== undefined) throw new InputError(`${late} began meanwhile: try again`);
  } catch (error) {
    // Restart the workers, so that the cluster is not left without a controller.
    await scale(installation, workers, fieldAt(workers, 'spec', 'replicas'));
    throw error;
  }
}

/** Lets running syncs end, stops the workers, and starts Argo CD's controllers again. */
export async function handBack(installation: Installation, timeoutMs = DEFAULT_TIMEOUT_MS): Promise<void> {
  const { client, namespace } = installation;
  const workloads = await listWorkloads(client, namespace);
  const controllers = workloads.filter(isArgoCdController);
  if (controllers.length === 0)
    throw new InputError(`namespace ${namespace} has no Argo CD controller to hand back to`);
  await waitWhile(timeoutMs, async () => {
    const running = await runningSyncs(installation);
    if (running !== undefined && (await readStaleness(client, namespace)) !== undefined)
      throw new InputError(`no worker is running to finish ${running}: start one, and try again`);
    return running;
  });
  const workers = workloads.find(
    ({ kind, metadata }) => kind === 'Deployment' && metadata.name === WORKER_NAME,
  );
  if (workers) await stopWorkers(installation, workers, timeoutMs);
  else
    note(
      "There is no Deployment tiphys-worker: stop your workers. They stay idle while Argo CD's controllers run.",
    );
  const stopped = controllers.filter((workload) => fieldAt(workload, 'spec', 'replicas') === 0);
  const formerOf = ({ metadata }: KubeObject): number => Number(metadata.annotations?.[FORMER_REPLICAS]);
  for (const workload of stopped) {
    // After a manual take-over, the former replica count is unknown. A StatefulSet that a Deployment of the same
    // name replaces stays at 0.
    const isReplaced = controllers.some(
      (other) =>
        other.metadata.name === workload.metadata.name && other.kind === 'Deployment' && other !== workload,
    );
    if (formerOf(workload) > 0 || !isReplaced) await scale(installation, workload, formerOf(workload) || 1);
  }
}
