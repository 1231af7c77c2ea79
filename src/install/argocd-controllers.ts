import { setTimeout as sleep } from 'node:timers/promises';
import { containerOf, listWorkloads, workloadName } from '../argocd/workloads.ts';
import { fieldAt } from '../formats/fields.ts';
import { Kind } from '../kube/kinds.ts';
import type { KubeClient } from '../kube/types.ts';
import { InputError } from '../messages/errors.ts';
import { isArgoCdController, isArgoCdControllerPod } from '../model/argocd-controllers.ts';
import { type KubeObject, versionedKeyOf } from '../model/object.ts';
import { someOf } from '../state/conditions.ts';
import { FIELD_MANAGER } from './install.ts';

/** An annotation on a controller that a take-over has stopped: the replicas that `--hand-back` restores. */
export const FORMER_REPLICAS = 'tiphys.io/former-replicas';

const STOP_TIMEOUT_MS = 300_000;
const POLL_MS = 250;

export function replicasOf(workload: KubeObject): number {
  return Number(fieldAt(workload, 'spec', 'replicas') ?? 1);
}

export async function listControllers(client: KubeClient, namespace: string): Promise<KubeObject[]> {
  return (await listWorkloads(client, namespace)).filter(isArgoCdController);
}

export async function runningControllers(client: KubeClient, namespace: string): Promise<KubeObject[]> {
  return (await listControllers(client, namespace)).filter((workload) => replicasOf(workload) > 0);
}

/** Advice for a user who may have named the wrong namespace. AppProjects live in a controller's own namespace. */
export async function namespaceAdvice(client: KubeClient, namespace: string): Promise<string> {
  const projects = await client.list(Kind.project, { metadataOnly: true }).catch(() => []);
  const others = new Set(projects.map(({ metadata }) => metadata.namespace ?? namespace));
  others.delete(namespace);
  return `check --namespace and --context${others.size > 0 ? ` (there are AppProjects in ${someOf([...others])})` : ''}`;
}

/** Two controllers on the same Applications would each sync, prune and run hooks. */
export async function assertNoArgoController(client: KubeClient, namespace: string): Promise<void> {
  const running = await runningControllers(client, namespace);
  if (running.length === 0) return;
  throw new InputError(
    `Argo CD's controllers run in namespace ${namespace}: choose another --namespace, or stop them first with ` +
      `\`tiphys install --take-over\` or \`kubectl -n ${namespace} scale --replicas=0 ${running.map(workloadName).join(' ')}\``,
  );
}

/** Throws if an operator would scale one of these controllers up again. */
export function assertNotOwned(controllers: readonly KubeObject[]): void {
  for (const workload of controllers) {
    const owner = workload.metadata.ownerReferences?.find(({ controller }) => controller);
    if (owner)
      throw new InputError(
        `${workloadName(workload)} belongs to ${owner.kind} ${owner.name}, which would scale it up again: turn it off there`,
      );
  }
}

/** Throws if stopping the controllers would not last, or would interrupt a sync. */
export async function assertMayStop(client: KubeClient, namespace: string): Promise<void> {
  const running = await runningControllers(client, namespace);
  assertNotOwned(running);
  // If only the ApplicationSet controller runs, any sync is a worker's, which cannot go on until that one stops.
  if (!running.some((workload) => containerOf(workload, 'application-controller'))) return;
  const busy = (await client.list(Kind.application))
    .filter((app) =>
      [app.metadata.namespace, fieldAt(app, 'status', 'controllerNamespace')].includes(namespace),
    )
    .filter((app) =>
      ['Running', 'Terminating'].includes(String(fieldAt(app, 'status', 'operationState', 'phase'))),
    )
    .map(({ metadata }) => metadata.name);
  if (busy.length > 0)
    throw new InputError(`Argo CD is syncing ${someOf(busy)}: let it end, or terminate it, and try again`);
}

function scale(
  client: KubeClient,
  workload: KubeObject,
  replicas: number,
  former: string | null,
): Promise<unknown> {
  const patch = { metadata: { annotations: { [FORMER_REPLICAS]: former } }, spec: { replicas } };
  return client.patch(versionedKeyOf(workload), 'merge', patch, { fieldManager: FIELD_MANAGER });
}

/** Sets a workload's replicas, and removes the note of its former ones. */
export function scaleTo(client: KubeClient, workload: KubeObject, replicas: number): Promise<unknown> {
  return scale(client, workload, replicas, null);
}

/**
 * Scales the controllers to 0 until no pod is left. Once is not enough: an Argo CD that deploys itself may scale them
 * up again while it shuts down. `beforeScaling` hears of a workload first, since a request that fails may still apply.
 */
export async function stopControllers(
  client: KubeClient,
  namespace: string,
  signal: AbortSignal,
  beforeScaling: (workload: KubeObject) => void,
): Promise<void> {
  for (const deadline = Date.now() + STOP_TIMEOUT_MS; ; await sleep(POLL_MS)) {
    const pods = (await client.list(Kind.pod, { namespace })).filter(isArgoCdControllerPod);
    const running = await runningControllers(client, namespace);
    if (pods.length + running.length === 0) return;
    signal.throwIfAborted();
    if (Date.now() > deadline)
      throw new Error(
        `Argo CD's controllers have not stopped: see ${someOf([...running, ...pods].map(workloadName))}`,
      );
    for (const workload of running) {
      beforeScaling(workload);
      await scale(client, workload, 0, String(replicasOf(workload)));
    }
  }
}
