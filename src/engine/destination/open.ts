import { ConditionType } from '../../state/conditions.ts';
import { serviceAccountFor } from '../project/rules/impersonation.ts';
import type { KubeClient } from '../../kube/types.ts';
import type { Application } from '../../model/application.ts';
import type { ClusterInfo } from '../../model/cluster.ts';
import { instanceName } from '../../model/tracking.ts';
import type { StepContext } from '../context.ts';
import type { DuePermit } from '../permit.ts';
import { final } from '../failures.ts';
import { appRefOf } from '../../state/applications.ts';
import { configured, type Policy, readPolicy, readSettings } from '../project/policy.ts';

/** An app on its destination cluster. */
export interface AppDestination {
  readonly app: Application;
  /** The app's name in tracking annotations and labels. */
  readonly instance: string;
  readonly cluster: ClusterInfo;
  readonly client: KubeClient;
  /**
   * A client that skips the check that the work is still due. It completes a write that takes two requests.
   */
  readonly finishingClient?: KubeClient;
  readonly settings: Policy['settings'];
}

export async function openDestination(
  context: StepContext,
  app: Application,
  cluster: ClusterInfo,
): Promise<AppDestination> {
  const settings = await readSettings(context, 'recent');
  const client = (await configured(() => context.clusters.clientFor(cluster))).scoped(context.scope);
  return { app, instance: instanceName(appRefOf(app), context.namespace), cluster, client, settings };
}

/** The destination with a client that writes only while the step's work is still due. */
export function underPermit(dest: AppDestination, { beforeWrite }: DuePermit<unknown>): AppDestination {
  return { ...dest, finishingClient: dest.client, client: dest.client.scoped({ beforeWrite }) };
}

/**
 * Returns the destination with the client that syncs and deletions use. If impersonation is on, that client
 * acts as the project's service account.
 */
export async function actingOn(
  context: StepContext,
  dest: AppDestination,
  namespace: string,
): Promise<AppDestination> {
  if (!dest.settings.impersonationEnabled) return dest;
  const { project } = await readPolicy(context, dest.app, 'recent');
  const account = serviceAccountFor(
    project,
    dest.cluster.server,
    namespace,
    dest.app.metadata.namespace ?? '',
  );
  if ('unmatched' in account && !dest.settings.impersonationEnforced) return dest;
  if ('refusal' in account) throw final(ConditionType.invalidSpec, account.refusal);
  return { ...dest, client: dest.client.scoped({ impersonate: account.user }) };
}
