import { clusterInfoOf } from '../kube/cluster-secret.ts';
import type { ClusterInfo } from '../model/cluster.ts';
import { Label } from '../model/names.ts';
import type { KubeObject } from '../model/object.ts';
import { fieldAt, isRecord } from '../formats/fields.ts';
import type { Project } from '../model/project.ts';
import type { RepositoryAccess } from '../workspace/types.ts';
import type { Inventory } from './inventory.ts';
import type { Defined } from './problem.ts';

/**
 * A simulated cluster that answers the controller's reads from files. Of two objects with the same name, the
 * later one wins.
 */
export interface SimulatedCluster {
  add(inventory: Inventory): void;
  kinds(): string[];
  /** In the controller's namespace, unless another is named. */
  objects(kind: string, namespace?: string): KubeObject[];
  find(kind: string, name: string, namespace?: string): KubeObject | undefined;
  secrets(...types: string[]): KubeObject[];
  clusters(): readonly ClusterInfo[];
  projects(): Project[];
  /** All projects of this name. There may be several, because overlays make one for each installation. */
  projectsNamed(name: string): Project[];
  access(project: string): RepositoryAccess;
}

export function createSimulatedCluster(home: string, skipSubmodules?: boolean): SimulatedCluster {
  const byKindAndNamespace = new Map<string, Map<string, KubeObject>>();
  const projects = new Map<string, Project[]>();
  let clusters: ClusterInfo[] | undefined;

  function store({ object }: Defined<KubeObject>): void {
    // A CRD has no namespace, whatever its manifest says.
    const namespace = object.kind === 'CustomResourceDefinition' ? home : object.metadata.namespace || home;
    const key = `${object.kind}/${namespace}`;
    byKindAndNamespace.set(
      key,
      (byKindAndNamespace.get(key) ?? new Map<string, KubeObject>()).set(object.metadata.name, object),
    );
  }

  const objects: SimulatedCluster['objects'] = (kind, namespace = home) => [
    ...(byKindAndNamespace.get(`${kind}/${namespace}`)?.values() ?? []),
  ];
  const find: SimulatedCluster['find'] = (kind, name, namespace = home) =>
    byKindAndNamespace.get(`${kind}/${namespace}`)?.get(name);
  const secrets: SimulatedCluster['secrets'] = (...types) =>
    objects('Secret').filter(({ metadata }) => types.includes(metadata.labels?.[Label.secretType] ?? ''));

  function dataOf(name: string): Record<string, string> {
    const data = fieldAt(find('ConfigMap', name), 'data');
    const entries = Object.entries(isRecord(data) ? data : {});
    return Object.fromEntries(
      entries.filter((entry): entry is [string, string] => typeof entry[1] === 'string'),
    );
  }

  return {
    add(inventory) {
      clusters = undefined;
      for (const other of inventory.others) store(other);
      for (const { object } of inventory.projects)
        projects.set(object.metadata.name, [object, ...(projects.get(object.metadata.name) ?? [])]);
    },
    kinds: () => [...byKindAndNamespace.keys()].map((key) => key.slice(0, key.indexOf('/'))),
    objects,
    find,
    secrets,
    clusters: () => (clusters ??= secrets('cluster').map(clusterInfoOf)),
    projects: () => [...projects.values()].flatMap((variants) => variants.slice(0, 1)),
    projectsNamed: (name) => projects.get(name) ?? [],
    access: (project) => ({
      project,
      secrets: secrets('repository', 'repo-creds'),
      knownHosts: dataOf('argocd-ssh-known-hosts-cm'),
      certificates: dataOf('argocd-tls-certs-cm'),
      gpgKeys: dataOf('argocd-gpg-keys-cm'),
      skipSubmodules,
    }),
  };
}
