import { pluginSidecars } from '../argocd/plugin-sidecars.ts';
import { listWorkloads, workloadName } from '../argocd/workloads.ts';
import type { KubeClient } from '../kube/types.ts';
import { messageOf } from '../messages/errors.ts';
import { describeKey, keyOf, type KubeObject } from '../model/object.ts';
import {
  assertMayStop,
  FORMER_REPLICAS,
  listControllers,
  replicasOf,
  runningControllers,
  scaleTo,
  stopControllers,
} from './argocd-controllers.ts';
import { install, type Installed, undo } from './install.ts';
import { workerRef } from './manifests.ts';
import { type Proof, proveWorkers } from './prove-workers.ts';

export type OnInstalled = (installed: Installed) => void;

export interface TakeOver extends Proof {
  /** What a worker needs for its trial. */
  readonly workers: readonly KubeObject[];
  /** Installs the rest, after the trial. What it passes to `onInstalled` is undone if a later step fails. */
  readonly installRest: (onInstalled: OnInstalled) => Promise<void>;
  readonly onInstalled: OnInstalled;
  readonly onScaled: (text: string) => void;
}

interface Changes {
  readonly installed: Installed[];
  /** Argo CD's controllers, by name, as they were before they were scaled to 0. */
  readonly stopped: Map<string, KubeObject>;
}

/** What an earlier, interrupted run has left, which this one's undo does not cover. */
async function earlierLeftovers(client: KubeClient, namespace: string): Promise<string[]> {
  const controllers = await listControllers(client, namespace);
  const stopped = controllers.filter(
    (each) => replicasOf(each) === 0 && each.metadata.annotations?.[FORMER_REPLICAS],
  );
  if (stopped.length > 0)
    return [
      `an earlier run has stopped ${stopped.map(workloadName).join(' and ')}: try again, or use --hand-back`,
    ];
  const workers = await client.get(workerRef(namespace));
  return workers && replicasOf(workers) > 0
    ? [
        `${workloadName(workers)} was there before, and starts work whenever Argo CD's pods restart: scale it to 0`,
      ]
    : [];
}

/** Starts Argo CD first, and goes on past a failure. Returns what is left for the user to do. */
async function revert(client: KubeClient, namespace: string, changes: Changes): Promise<string[]> {
  const failures: string[] = [];
  const attempt = (what: string, step: Promise<unknown>): Promise<unknown> =>
    step.catch((error: unknown) => failures.push(`${what} (${messageOf(error)})`));
  for (const [name, workload] of changes.stopped)
    await attempt(
      `scale ${name} to ${replicasOf(workload)}`,
      scaleTo(client, workload, replicasOf(workload)),
    );
  for (const step of changes.installed.toReversed()) {
    const verb = step.action === 'created' ? 'delete' : 'restore';
    await attempt(`${verb} ${describeKey(keyOf(step.object))}`, undo(client, step));
  }
  return failures.length > 0 ? failures : earlierLeftovers(client, namespace).catch(() => []);
}

async function changeHands(client: KubeClient, plan: TakeOver, changes: Changes): Promise<void> {
  const { namespace, signal, onProgress } = plan;
  const record: OnInstalled = (installed) => {
    changes.installed.push(installed);
    plan.onInstalled(installed);
  };
  await install(client, plan.workers, record);
  const { apps, sets, clusters } = await proveWorkers(client, plan);
  onProgress(
    `a worker has reached Temporal and ${clusters} registered clusters, generated ${sets} ApplicationSets, and compared ${apps} apps that cover the repositories`,
  );
  await plan.installRest(record);
  // A sync may have begun during the trial.
  await assertMayStop(client, namespace);
  await stopControllers(client, namespace, signal, (workload) => {
    if (!changes.stopped.has(workloadName(workload))) changes.stopped.set(workloadName(workload), workload);
    plan.onScaled(`${workloadName(workload)}: scaled from ${replicasOf(workload)} to 0`);
  });
}

/**
 * Installs the workers beside Argo CD, has one of them make a trial, and stops Argo CD's controllers. If any step fails,
 * all are undone: a worker that was left waiting would begin to sync the next time that Argo CD's pods restart.
 */
export async function takeOver(client: KubeClient, plan: TakeOver): Promise<void> {
  const { namespace, signal, onProgress, onInstalled } = plan;
  await assertMayStop(client, namespace);
  for (const { description } of pluginSidecars(await listWorkloads(client, namespace)))
    onProgress(`${description}: its plugin must be in their image (see docs/migrating.md)`);
  if ((await runningControllers(client, namespace)).length === 0) {
    onProgress("Argo CD's controllers are stopped already, so there is no trial");
    await install(client, plan.workers, onInstalled);
    await plan.installRest(onInstalled);
    return stopControllers(client, namespace, signal, () => undefined);
  }
  const changes: Changes = { installed: [], stopped: new Map() };
  try {
    await changeHands(client, plan, changes);
  } catch (error) {
    const cause = signal.aborted ? 'interrupted' : messageOf(error);
    const toDo = await revert(client, namespace, changes);
    for (const step of toDo) onProgress(`left to do: ${step}`);
    const outcome =
      toDo.length > 0
        ? 'the take-over failed, and needs the steps above'
        : 'Argo CD stays in charge, and the installation is taken back';
    throw new Error(`${outcome}: ${cause}`, { cause: error });
  }
}
