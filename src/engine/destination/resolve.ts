import { ConditionType } from '../../state/conditions.ts';
import { chooseCluster, type ClusterChoice, destinationProblem } from './rules/choose-cluster.ts';
import { appDestinationRefusal } from '../project/rules/permissions.ts';
import { clusterInfoOf } from '../../kube/cluster-secret.ts';
import type { Application, Destination } from '../../model/application.ts';
import type { ClusterInfo } from '../../model/cluster.ts';
import { sourcesOf } from '../../model/target.ts';
import type { StepContext } from '../context.ts';
import { openDestination } from './open.ts';
import {
  type Freshness,
  readAccess,
  readPolicy,
  readSettings,
  repositoryRefusal,
} from '../project/policy.ts';
import { orFinal, final } from '../failures.ts';
import { destinationOfHandle, recallHandle, type Handle } from '../handles.ts';

export const LIVE_STATE_FAILED = 'Failed to load live state';

/** Finds the cluster for a destination, from one read of the cluster Secrets. It loads no credentials. */
export async function findCluster(
  context: StepContext,
  destination: Destination,
  freshness: Freshness,
): Promise<ClusterChoice> {
  const invalid = destinationProblem(destination);
  if (invalid !== undefined) return { kind: 'invalid', message: invalid };
  const [secrets, settings] = await Promise.all([
    context.configuration.clusterSecrets[freshness](),
    readSettings(context, freshness),
  ]);
  return chooseCluster(destination, secrets.map(clusterInfoOf), settings.inClusterEnabled);
}

/** Resolves a destination to its cluster. Fails if the app's project does not allow the destination. */
export async function permittedCluster(
  context: StepContext,
  app: Application,
  destination: Destination,
  freshness: Freshness,
): Promise<ClusterInfo> {
  // Run together, the two calls share one read of the settings. An error in the destination is reported first.
  const policy = readPolicy(context, app, freshness);
  policy.catch(() => undefined);
  const choice = await findCluster(context, destination, freshness);
  if (choice.kind !== 'found') throw final(ConditionType.invalidSpec, choice.message);
  const { project } = await policy;
  const refusal = appDestinationRefusal(project, choice.cluster, destination.namespace ?? '');
  if (refusal === undefined) return choice.cluster;
  // Report forbidden repositories too, so that the project can be fixed in one edit.
  const access = await readAccess(context, app.spec.project);
  const others = sourcesOf(app.spec).flatMap(
    ({ repoURL }) => repositoryRefusal(project, access, repoURL) ?? [],
  );
  throw final(ConditionType.invalidSpec, [refusal, ...others].join('; '));
}

/**
 * Resolves the destination of an app or an attempt. With `probe`, it also fails if the cluster does not
 * answer, before any repository is fetched.
 */
export async function resolveDestination(
  context: StepContext,
  { handle, probe }: { readonly handle: Handle; readonly probe: boolean },
): Promise<ClusterInfo> {
  const app = await recallHandle(context, handle);
  const freshness = 'operation' in handle ? 'fresh' : 'recent';
  const cluster = await permittedCluster(context, app, destinationOfHandle(app, handle), freshness);
  if (probe && !cluster.skipReconcile) {
    const { client } = await openDestination(context, app, cluster);
    await orFinal(
      context,
      ConditionType.comparison,
      LIVE_STATE_FAILED,
      () => client.capabilities(),
      'live state',
    );
  }
  return cluster;
}
