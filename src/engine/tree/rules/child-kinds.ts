import type { GroupKind } from '../../../model/object.ts';
import { isCustomKind } from '../../health/rules/index.ts';

const CHILDREN: Readonly<Record<string, readonly string[]>> = {
  '/ReplicationController': ['/Pod'],
  '/Service': ['/Endpoints', 'discovery.k8s.io/EndpointSlice'],
  'apps/DaemonSet': ['/Pod', 'apps/ControllerRevision'],
  'apps/Deployment': ['apps/ReplicaSet'],
  'apps/ReplicaSet': ['/Pod'],
  'apps/StatefulSet': ['/Pod', 'apps/ControllerRevision', '/PersistentVolumeClaim'],
  'argoproj.io/ApplicationSet': ['argoproj.io/Application'],
  'batch/CronJob': ['batch/Job'],
  'batch/Job': ['/Pod'],
};

const WORKLOADS = [
  'apps/Deployment',
  'apps/StatefulSet',
  'apps/DaemonSet',
  'apps/ReplicaSet',
  'batch/Job',
  '/Pod',
];

/** Kinds that cannot be listed, or that come and go too fast to belong in a tree. */
const NEVER_LISTED =
  /^(?:\/(?:Binding|ComponentStatus|Event)|(?:authentication|authorization|events|coordination|(?:.*\.)?metrics)\.k8s\.io\/.*)$/;

function kindOfText(text: string): GroupKind {
  const [group = '', kind = ''] = text.split('/');
  return { group, kind };
}

/** The kinds that a resource's children usually have. A custom resource can have children of any other kind too. */
export function usualChildKinds(parent: GroupKind): GroupKind[] {
  return (isCustomKind(parent) ? WORKLOADS : (CHILDREN[`${parent.group}/${parent.kind}`] ?? [])).map(
    kindOfText,
  );
}

/** The kinds among a cluster's API versions (`apps/v1`, `apps/v1/Deployment`) whose objects can be in a tree. */
export function listableKinds(apiVersions: readonly string[]): GroupKind[] {
  const kinds = apiVersions.flatMap((entry) => {
    const [, group = '', kind] = /^(?:([^/]+)\/)?[^/]+\/([A-Z][^/]*)$/.exec(entry) ?? [];
    return kind === undefined ? [] : `${group}/${kind}`;
  });
  return [...new Set(kinds)].filter((kind) => !NEVER_LISTED.test(kind)).map(kindOfText);
}
