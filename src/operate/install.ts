import { assertHonoured } from '../argocd/parameters/inherit.ts';
import { keep, KEPT_MAP } from '../argocd/parameters/kept.ts';
import { type Lesson, learnParameters } from '../argocd/parameters/learn.ts';
import { assertNoArgoController, namespaceAdvice, replicasOf } from '../install/argocd-controllers.ts';
import { consoleAccess, type ConsoleDeployment, consoleDeployment } from '../install/console.ts';
import { customResourceDefinitions } from '../install/crds.ts';
import { install, type Installed } from '../install/install.ts';
import { workerRef } from '../install/manifests.ts';
import {
  findSettings,
  type Found,
  imageOf,
  type InstallOptions,
  podSettings,
  workerObjects,
} from '../install/plan.ts';
import { redisAccess } from '../install/redis-access.ts';
import { syncerAccess, viewerAccess } from '../install/roles.ts';
import { POLICY_KIND } from '../install/syncer-policy.ts';
import { type OnInstalled, takeOver } from '../install/take-over.ts';
import { Kind } from '../kube/kinds.ts';
import { InputError } from '../messages/errors.ts';
import { printable } from '../messages/printable.ts';
import { describeKey, keyOf, type KubeObject } from '../model/object.ts';
import type { Installation } from './installation.ts';
import { note, print } from './terminal/text.ts';

export interface InstallRequest
  extends InstallOptions, Pick<ConsoleDeployment, 'oidcIssuer' | 'oidcClientId' | 'publicUrl'> {
  readonly console?: boolean;
  readonly takeOver?: boolean;
  readonly crdsOnly?: boolean;
  readonly ignore?: readonly string[];
  readonly timeout?: number;
  /** The given flags that describe the workers' pods, as they are spelled. */
  readonly podFlags: readonly string[];
}

const TRIAL_TIMEOUT_MS = 300_000;

function report({ object, action }: Installed): void {
  print([`${describeKey(keyOf(object))}: ${action}`]);
}

/** Without `--image`, only the rights of a console that runs elsewhere. */
function consoleObjects(request: InstallRequest, found: Found = {}): KubeObject[] {
  const { namespace, image } = request;
  if (!request.console) return [];
  const pods =
    image === undefined ? [] : consoleDeployment({ ...request, image, ...podSettings(request, found) });
  return [...consoleAccess(namespace), ...pods];
}

function warnOfUnusedFlags({ image, podFlags }: InstallRequest): void {
  // The account also gets the workers' rights, for workers that are deployed in another way.
  const unused = image === undefined ? podFlags.filter((flag) => flag !== '--service-account') : [];
  if (unused.length > 0)
    note(`warning: without --image no workers are installed, so this has no effect: ${unused.join(' ')}`);
}

/** What `--print` gives. It reads no cluster. */
export function manifestsOf(request: InstallRequest): KubeObject[] {
  if (request.crdsOnly) return customResourceDefinitions();
  warnOfUnusedFlags(request);
  return [...workerObjects(request), ...viewerAccess(), ...syncerAccess(), ...consoleObjects(request)];
}

/** Without `--image`, installed workers keep theirs when a flag changes their pods, or a take-over starts them again. */
async function withImage(
  { client, namespace }: Installation,
  request: InstallRequest,
): Promise<InstallRequest> {
  const workers = request.image === undefined ? await client.get(workerRef(namespace)) : undefined;
  const changes = workers && (request.podFlags.length > 0 || (request.takeOver && replicasOf(workers) === 0));
  return changes ? { ...request, image: imageOf(workers) } : request;
}

/** Argo CD's workloads may be gone by the time that a worker first starts, so their parameters are stored. */
async function keepParameters(
  { client, namespace }: Installation,
  learned: Lesson,
  onInstalled: OnInstalled,
): Promise<void> {
  const ref = { ...Kind.configMap, namespace, name: KEPT_MAP };
  const before = await client.get(ref);
  const object = (await keep(client, namespace, learned)) && (await client.get(ref));
  if (object) onInstalled({ object, before, action: before ? 'updated' : 'created' });
}

/** `interrupted` aborts on Ctrl-C during a take-over, which then undoes its changes. */
export async function putInCluster(
  installation: Installation,
  given: InstallRequest,
  interrupted: AbortSignal,
): Promise<void> {
  const { client, namespace } = installation;
  if (given.crdsOnly) return install(client, customResourceDefinitions(), report);
  const learned = await learnParameters(client, namespace);
  if (given.takeOver && learned.version === undefined)
    throw new InputError(
      `namespace ${namespace} has no Argo CD to take over from: ${await namespaceAdvice(client, namespace)}`,
    );
  const request = await withImage(installation, given);
  warnOfUnusedFlags(request);
  const found = await findSettings(client, request);
  const workers = workerObjects(request, found);

  async function installRest(onInstalled: OnInstalled): Promise<void> {
    const hasPolicies = (await client.resourceOf(POLICY_KIND)) !== undefined;
    if (!hasPolicies)
      note('warning: the syncer role is left out: its admission policy needs Kubernetes 1.30 or later');
    // All installations in the cluster share these roles, so a failed take-over leaves them. They are bound to no one.
    await install(client, [...viewerAccess(), ...(hasPolicies ? syncerAccess() : [])], report);
    await install(
      client,
      [...(await redisAccess(client, namespace)), ...consoleObjects(given, found)],
      onInstalled,
    );
    await keepParameters(installation, learned, onInstalled);
  }

  if (!request.takeOver) {
    if (request.image !== undefined && request.replicas !== 0)
      await assertNoArgoController(client, namespace);
    await install(client, workers, report);
    return installRest(report);
  }
  assertHonoured(learned);
  if (request.image === undefined) note('without --image, the trial needs a worker that you have started');
  await takeOver(client, {
    namespace,
    workers,
    installRest,
    timeoutMs: request.timeout || TRIAL_TIMEOUT_MS,
    ignore: request.ignore ?? [],
    signal: interrupted,
    onInstalled: report,
    onScaled: (text) => print([text]),
    onProgress: (text) => note(printable(text)),
  });
}
