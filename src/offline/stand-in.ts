import { clusterInfoOf } from '../kube/cluster-secret.ts';
import type { ClusterInfo } from '../model/cluster.ts';
import { Label } from '../model/names.ts';
import type { KubeObject } from '../model/object.ts';
import { fieldAt, isRecord } from '../formats/fields.ts';
import type { Project } from '../model/project.ts';
import type { RepositoryAccess } from '../workspace/types.ts';
import type { Inventory } from './inventory.ts';
import type { Defined } from './problem.ts';

/** Answers from files what the controller asks its cluster. Of two objects with one name, the later counts. */
export interface StandIn {
  add(inventory: Inventory): void;
  kinds(): string[];
  /** In the controller's namespace, unless another is named. */
  objects(kind: string, namespace?: string): KubeObject[];
  find(kind: string, name: string, namespace?: string): KubeObject | undefined;
  secrets(...types: string[]): KubeObject[];
  clusters(): readonly ClusterInfo[];
  projects(): Project[];
  /** Each that was added under the name: overlays make one for each installation. */
  projectsNamed(name: string): Project[];
  access(project: string): RepositoryAccess;
}

export function createStandIn(home: string, skipSubmodules?: boolean): StandIn {
  const shelves = new Map<string, Map<string, KubeObject>>();
  const projects = new Map<string, Project[]>();
  let clusters: ClusterInfo[] | undefined;

  function shelve({ object }: Defined<KubeObject>): void {
    // A CRD has no namespace, whatever its manifest says.
    const namespace = object.kind === 'CustomResourceDefinition' ? home : object.metadata.namespace || home;
    const key = `${object.kind}/${namespace}`;
    shelves.set(key, (shelves.get(key) ?? new Map<string, KubeObject>()).set(object.metadata.name, object));
  }

  const objects: StandIn['objects'] = (kind, namespace = home) => [
    ...(shelves.get(`${kind}/${namespace}`)?.values() ?? []),
  ];
  const find: StandIn['find'] = (kind, name, namespace = home) =>
    shelves.get(`${kind}/${namespace}`)?.get(name);
  const secrets: StandIn['secrets'] = (...types) =>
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
      for (const other of inventory.others) shelve(other);
      for (const { object } of inventory.projects)
        projects.set(object.metadata.name, [object, ...(projects.get(object.metadata.name) ?? [])]);
    },
    kinds: () => [...shelves.keys()].map((key) => key.slice(0, key.indexOf('/'))),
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
