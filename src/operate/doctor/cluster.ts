import { namespaceAdvice } from '../../install/argocd-controllers.ts';
import { Kind } from '../../kube/kinds.ts';
import { readStaleness } from '../../state/heartbeats.ts';
import type { Installation } from '../installation.ts';
import { ARGO_CD, checkArgoCd } from './argocd.ts';
import { attempt, type Finding, finding } from './finding.ts';
import { checkHostKeys, HOST_KEYS } from './host-keys.ts';
import { checkIdentity, CLOUD_IDENTITY } from './identity.ts';
import { checkNetwork, NETWORK } from './network.ts';
import { checkNotifications, NOTIFICATIONS } from './notifications.ts';
import { checkParameters, PARAMETERS_SUBJECT } from './parameters.ts';
import { checkPermissions } from './permissions.ts';
import { checkPlugins, PLUGINS } from './plugins.ts';
import { checkResources } from './resources.ts';
import { checkRoles, ROLES } from './roles.ts';
import { checkRoom, ROOM } from './room.ts';

async function checkDefinitions({ client }: Installation): Promise<Finding[]> {
  const kinds = [Kind.application, Kind.project, Kind.applicationSet];
  const served = await Promise.all(kinds.map((kind) => client.resourceOf(kind)));
  const missing = kinds.filter((_, index) => served[index] === undefined).map(({ kind }) => kind);
  return [
    missing.length > 0
      ? finding('fail', 'CRDs', `the cluster does not serve ${missing.join(', ')}: run "tiphys install"`)
      : finding('ok', 'CRDs', kinds.map(({ kind }) => kind).join(', ')),
  ];
}

/** In a mistyped namespace, every other check would find nothing wrong. */
async function checkNamespace({ client, namespace }: Installation): Promise<Finding[]> {
  if (!(await client.resourceOf(Kind.project))) return [];
  if ((await client.list(Kind.project, { namespace, metadataOnly: true })).length > 0) return [];
  const advice = `run "tiphys install", or ${await namespaceAdvice(client, namespace)}`;
  return [finding('fail', 'namespace', `${namespace} has no AppProject: ${advice}`)];
}

export async function checkCluster(installation: Installation, pluginDir?: string): Promise<Finding[]> {
  const { kubeVersion } = await installation.client.capabilities();
  const isAtWork = (await readStaleness(installation.client, installation.namespace)) === undefined;
  const checks = await Promise.all([
    attempt('CRDs', () => checkDefinitions(installation)),
    attempt('namespace', () => checkNamespace(installation), 'warn'),
    attempt('your rights', () => checkPermissions(installation)),
    attempt(ROLES, () => checkRoles(installation), 'warn'),
    attempt(ARGO_CD, () => checkArgoCd(installation), 'warn'),
    attempt(PARAMETERS_SUBJECT, () => checkParameters(installation)),
    attempt(PLUGINS, () => checkPlugins(installation, pluginDir)),
    attempt(HOST_KEYS, () => checkHostKeys(installation), 'warn'),
    attempt(CLOUD_IDENTITY, () => checkIdentity(installation), 'warn'),
    attempt(NETWORK, () => checkNetwork(installation, isAtWork), 'warn'),
    attempt(ROOM, () => checkRoom(installation), 'warn'),
    attempt(NOTIFICATIONS, () => checkNotifications(installation), 'warn'),
    checkResources(installation, isAtWork),
  ]);
  return [finding('ok', 'Kubernetes', kubeVersion), ...checks.flat()];
}
