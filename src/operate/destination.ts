import { chooseCluster, trimServer } from '../engine/destination/rules/choose-cluster.ts';
import { clusterInfoOf } from '../kube/cluster-secret.ts';
import { clientFromClusterSecret, clientFromKubeconfig } from '../kube/connect.ts';
import { isForbidden } from '../kube/errors.ts';
import { contextsOfKubeconfig } from '../kube/kubeconfig.ts';
import type { KubeClient } from '../kube/types.ts';
import type { Application, Destination } from '../model/application.ts';
import { InputError, messageOf } from '../messages/errors.ts';
import { IN_CLUSTER } from '../model/names.ts';
import { type KubeObject, secretText } from '../model/object.ts';
import { actingFor, type Installation, listSecrets, withConsoleRights } from './installation.ts';
import type { ResourceView } from './inspect/resources.ts';
import { note } from './terminal/text.ts';
import { type AppTree, buildTree, type TreeNode, treeOf } from './inspect/tree.ts';

const TREE_TIMEOUT_MS = 10_000;

interface Connection {
  readonly id: string;
  readonly open: () => KubeClient;
}

/**
 * Detects a cluster Secret whose credentials come from a program; `\u` could hide either key. Being able to
 * write such a Secret must not let someone run a program on the machine of a user who views an app.
 */
const RUNS_A_PROGRAM = /execProviderConfig|awsAuthConfig|\\u/i;
const BY_PROGRAM = "the cluster's credentials come from a program, which is run only by the worker";

export function isHome({ name, server = '' }: Destination): boolean {
  return name === IN_CLUSTER.name || trimServer(server) === IN_CLUSTER.server;
}

/** The cluster Secret of a destination. Undefined for the controller's own cluster. */
async function secretOf(
  installation: Installation,
  destination: Destination,
): Promise<KubeObject | undefined> {
  if (isHome(destination)) return undefined;
  const secrets = await listSecrets(withConsoleRights(installation), 'cluster');
  const choice = chooseCluster(destination, secrets.map(clusterInfoOf));
  if (choice.kind !== 'found') throw new Error(choice.message);
  if (choice.cluster.server === IN_CLUSTER.server) return undefined;
  return secrets.find(({ metadata }) => metadata.name === choice.cluster.secret?.name);
}

function runsProgram(secret: KubeObject | undefined): boolean {
  return secret !== undefined && RUNS_A_PROGRAM.test(secretText(secret, 'config') ?? '');
}

/**
 * Throws if a diff in a personal console would run a cluster Secret's credential program. A shared console is a
 * server like the worker, so it may run one.
 */
export async function requireNoProgram(installation: Installation, app: Application): Promise<void> {
  if (
    installation.home.onBehalfOf === undefined &&
    runsProgram(await secretOf(installation, app.spec.destination).catch(() => undefined))
  )
    throw new InputError(`${BY_PROGRAM} and by "tiphys app diff"`);
}

/**
 * Connects through the user's kubeconfig: the context that `--destination-context` names, or else the first with
 * the same server URL. Cluster names are not matched, because the same name could mean another cluster.
 */
export function ownConnection(
  { kubeconfig, destinationContext }: Installation['home'],
  server: string,
  obstacle: string,
): Connection & { readonly server: string } {
  const own = contextsOfKubeconfig(kubeconfig).find((it) =>
    destinationContext
      ? it.name === destinationContext
      : server !== '' && trimServer(it.server) === trimServer(server),
  );
  if (own === undefined)
    throw new InputError(
      destinationContext
        ? `--destination-context: the kubeconfig has no context named "${destinationContext}"`
        : `${obstacle}; name your own context for the destination with --destination-context`,
    );
  const open = (): KubeClient => clientFromKubeconfig(kubeconfig, { context: own.name });
  return { id: `context ${own.name}`, server: own.server, open };
}

async function connectionTo(
  installation: Installation,
  destination: Destination,
): Promise<Connection | undefined> {
  if (installation.home.destinationContext && !isHome(destination))
    return ownConnection(installation.home, '', '');
  let secret: KubeObject | undefined;
  try {
    secret = await secretOf(installation, destination);
  } catch (error) {
    if (!isForbidden(error)) throw error;
    return ownConnection(installation.home, destination.server ?? '', messageOf(error));
  }
  if (secret === undefined) return undefined;
  if (runsProgram(secret) && installation.home.onBehalfOf === undefined)
    return ownConnection(installation.home, clusterInfoOf(secret).server, BY_PROGRAM);
  const { uid, resourceVersion } = secret.metadata;
  return {
    id: `Secret ${uid} ${resourceVersion}`,
    open: () => clientFromClusterSecret(secret, installation.home),
  };
}

/**
 * Runs `use` with a client for the app's destination, made from its cluster Secret or else from the user's
 * kubeconfig.
 */
export async function withDestination<Result>(
  installation: Installation,
  app: Application,
  use: (client: KubeClient) => Promise<Result>,
): Promise<Result> {
  const connection = await connectionTo(installation, app.spec.destination);
  if (connection === undefined) return use(installation.client);
  const client = installation.destinations?.get(connection.id) ?? connection.open();
  installation.destinations?.set(connection.id, client);
  return use(actingFor(client, installation.home.onBehalfOf)).finally(
    () => installation.destinations ?? client.close(),
  );
}

/**
 * Reads the resources' descendants. If the destination cannot be reached, returns the resources alone, with the
 * error in `unreachable`.
 */
export async function lookAtTree(
  installation: Installation,
  app: Application,
  views: readonly ResourceView[],
  workloadsOnly = false,
): Promise<AppTree & { readonly unreachable?: string }> {
  if (views.length === 0) return { roots: [], hidden: [] };
  return withDestination(installation, app, (client) =>
    treeOf(client.scoped({ signal: AbortSignal.timeout(TREE_TIMEOUT_MS) }), views, workloadsOnly),
  ).catch((error: unknown) => ({ roots: buildTree(views, []), hidden: [], unreachable: messageOf(error) }));
}

/** Like `lookAtTree`, but prints a warning for each part that could not be read. */
export async function readTree(
  installation: Installation,
  app: Application,
  views: readonly ResourceView[],
): Promise<readonly TreeNode[]> {
  const { roots, hidden, unreachable } = await lookAtTree(installation, app, views);
  if (unreachable) note(`warning: ReplicaSets and Pods are not shown: ${unreachable}`);
  for (const { kind, reason } of hidden) note(`warning: the tree stops at the kind ${kind}: ${reason}`);
  return roots;
}
