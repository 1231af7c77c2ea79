import { KEPT_MAP } from '../argocd/parameters/kept.ts';
import { ARGO_GROUP } from '../model/names.ts';
import type { KubeObject } from '../model/object.ts';
import { ConfigMapName } from '../state/configuration.ts';
import { WORKERS_LEASE } from '../state/heartbeats.ts';
import { TRAIL_MAPS } from '../state/trail/layout.ts';
import { LABELS } from './manifests.ts';
import { SYNC_VERB, syncerPolicies } from './syncer-policy.ts';

export const RoleName = { viewer: 'tiphys-viewer', syncer: 'tiphys-syncer' } as const;

const READ = ['get', 'list', 'watch'];
const VIEWING = [
  { apiGroups: [ARGO_GROUP], resources: ['applications', 'applicationsets', 'appprojects'], verbs: READ },
  { apiGroups: ['', 'events.k8s.io'], resources: ['events'], verbs: READ },
  // The workers' heartbeats, which tell whether a status may be stale.
  {
    apiGroups: ['coordination.k8s.io'],
    resources: ['leases'],
    resourceNames: [WORKERS_LEASE],
    verbs: ['get'],
  },
  // The audit trail. No role of Tiphys may change it.
  { apiGroups: [''], resources: ['configmaps'], resourceNames: TRAIL_MAPS, verbs: ['get'] },
  // A diff is rendered and compared with the worker's settings.
  {
    apiGroups: [''],
    resources: ['configmaps'],
    resourceNames: [...Object.values(ConfigMapName), KEPT_MAP],
    verbs: ['get'],
  },
];
const SYNCING = [
  { apiGroups: [ARGO_GROUP], resources: ['applications', 'applicationsets'], verbs: ['patch', SYNC_VERB] },
];

function clusterRole(name: string, rules: readonly object[]): KubeObject {
  return {
    apiVersion: 'rbac.authorization.k8s.io/v1',
    kind: 'ClusterRole',
    metadata: { name, labels: LABELS },
    rules,
  };
}

/** We bind it to no one. Users grant it with a RoleBinding in each namespace that has Applications. */
export function viewerAccess(): KubeObject[] {
  return [clusterRole(RoleName.viewer, VIEWING)];
}

/** The role comes last: without the policies, its `patch` could change anything. */
export function syncerAccess(): KubeObject[] {
  return [...syncerPolicies(), clusterRole(RoleName.syncer, [...VIEWING, ...SYNCING])];
}
