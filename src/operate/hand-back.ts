import { setTimeout as sleep } from 'node:timers/promises';
import { containerOf, listWorkloads, workloadName } from '../argocd/workloads.ts';
import { controlsOf } from '../engine/rollout/rules/controls.ts';
import { isRolling } from '../engine/rollout/rules/steps.ts';
import { viewOf } from '../engine/rollout/rules/view.ts';
import { DORMANT_ROLLOUT } from '../engine/sets/rules/dormant.ts';
import { fieldAt } from '../formats/fields.ts';
import { FORMER_REPLICAS, namespaceAdvice, replicasOf, scaleTo } from '../install/argocd-controllers.ts';
import { WORKER_NAME } from '../install/manifests.ts';
import { Kind } from '../kube/kinds.ts';
import { InputError } from '../messages/errors.ts';
import type { Application } from '../model/application.ts';
import type { ApplicationSet } from '../model/applicationset.ts';
import { isArgoCdController } from '../model/argocd-controllers.ts';
import type { KubeObject } from '../model/object.ts';
import { hasOperation } from '../model/target.ts';
import { recordOf } from '../state/app-record.ts';
import { someOf } from '../state/conditions.ts';
import { readStaleness } from '../state/heartbeats.ts';
import { holdOf } from '../state/hold.ts';
import { listApps, listWherePermitted, shownName } from './apps.ts';
import type { Installation } from './installation.ts';
import { note, print } from './terminal/text.ts';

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

type WaitWhile = (what: () => Promise<string | undefined>) => Promise<void>;

async function waitWhile(
  timeoutMs: number,
  signal: AbortSignal,
  what: () => Promise<string | undefined>,
): Promise<void> {
  let told: string | undefined;
  for (const deadline = Date.now() + timeoutMs; ; await sleep(POLL_MS)) {
    const awaited = await what();
    signal.throwIfAborted();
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

async function scale({ client }: Installation, workload: KubeObject, replicas: number): Promise<void> {
  await scaleTo(client, workload, replicas);
  print([`${workloadName(workload)}: scaled to ${replicas}`]);
}

async function stopWorkers(installation: Installation, workers: KubeObject, wait: WaitWhile): Promise<void> {
  const { client, namespace } = installation;
  await scale(installation, workers, 0);
  await wait(async () => {
    const pods = await client.list(Kind.pod, {
      namespace,
      labelSelector: `app.kubernetes.io/name=${WORKER_NAME}`,
    });
    const isAlive = pods.some(
      (pod) => !['Succeeded', 'Failed'].includes(String(fieldAt(pod, 'status', 'phase'))),
    );
    return isAlive ? 'the workers to stop' : undefined;
  });
  const late = await runningSyncs(installation);
  if (late !== undefined) throw new InputError(`${late} began meanwhile: try again`);
}

/** The stopped controllers, each with the replicas that it had. Scaling by hand leaves no record, so that counts as 1. */
function controllersToStart(controllers: readonly KubeObject[]): (readonly [KubeObject, number])[] {
  return controllers.flatMap((workload) => {
    const former = Number(workload.metadata.annotations?.[FORMER_REPLICAS]);
    // With dynamic cluster distribution, a Deployment replaces the StatefulSet of the same name, which stays at 0.
    const isReplaced = controllers.some(
      (other) =>
        other !== workload && other.kind === 'Deployment' && other.metadata.name === workload.metadata.name,
    );
    return replicasOf(workload) === 0 && (former > 0 || !isReplaced)
      ? [[workload, former || 1] as const]
      : [];
  });
}

/** Lets running syncs end, stops the workers, and starts Argo CD's controllers again. */
export async function handBack(
  installation: Installation,
  timeoutMs: number | undefined,
  interrupted: AbortSignal,
): Promise<void> {
  const { client, namespace } = installation;
  const wait: WaitWhile = (what) => waitWhile(timeoutMs || DEFAULT_TIMEOUT_MS, interrupted, what);
  const workloads = await listWorkloads(client, namespace);
  const controllers = workloads.filter(isArgoCdController);
  if (controllers.length === 0)
    throw new InputError(
      `namespace ${namespace} has no controller of Argo CD to hand back to: install Argo CD again, or ${await namespaceAdvice(client, namespace)}`,
    );
  const toStart = controllersToStart(controllers);
  const workers = workloads.find(
    ({ kind, metadata }) => kind === 'Deployment' && metadata.name === WORKER_NAME,
  );
  if (toStart.length === 0) {
    // Any sync is Argo CD's own, so there is nothing to wait for.
    if (workers && replicasOf(workers) > 0) await scale(installation, workers, 0);
    return note("Argo CD's controllers are running already.");
  }
  if (!workloads.some((workload) => containerOf(workload, 'repo-server') && replicasOf(workload) > 0))
    note("warning: no repo server runs in this namespace, and Argo CD's controllers need one");
  await wait(async () => {
    const running = await runningSyncs(installation);
    if (running !== undefined && (await readStaleness(client, namespace)) !== undefined)
      throw new InputError(`no worker is running to finish ${running}: start one, and try again`);
    return running;
  });
  if (workers === undefined)
    note(
      "There is no Deployment tiphys-worker: stop your workers. They write nothing while Argo CD's controllers run.",
    );
  try {
    if (workers) await stopWorkers(installation, workers, wait);
    for (const [workload, replicas] of toStart) await scale(installation, workload, replicas);
  } catch (error) {
    // Restart the workers, so that the cluster is not left without a controller.
    if (workers) await scale(installation, workers, replicasOf(workers));
    throw error;
  }
}
