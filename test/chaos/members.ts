import { applicationManifest, rollingSync, stepFor } from '../support/index.ts';
import type { Source } from './source.ts';

export const APPLICATION = 'argoproj.io/Application';
export const RETRY = { limit: -1, backoff: { duration: '1s', factor: 1 } };

/** An app as its user wants it now. */
export interface Member {
  readonly name: string;
  readonly source: Source;
  /** Its destination is the first. No other app of its source has either. */
  namespaces: readonly [string, string];
  /** Its place in the rollout, if an ApplicationSet makes it. */
  readonly step?: number;
  cluster: number;
  changedCluster: boolean;
  exists: boolean;
}

export function destinationOf({ cluster, namespaces }: Member) {
  return { name: cluster === 0 ? 'in-cluster' : 'second', namespace: namespaces[0] };
}

export function applicationOf(member: Member) {
  // The garbage collector is slow to come back after an API server's restart, so few apps depend on it.
  const propagation = member.source.name === 's1' ? 'foreground' : 'background';
  const syncOptions = [`PrunePropagationPolicy=${propagation}`];
  return applicationManifest({
    name: member.name,
    repo: member.source.served,
    path: member.source.name,
    syncPolicy: { automated: { prune: true, selfHeal: true }, retry: RETRY, syncOptions },
    spec: { destination: destinationOf(member) },
    metadata: { finalizers: [`resources-finalizer.argocd.argoproj.io/${propagation}`] },
  });
}

/** An ApplicationSet that makes these apps of one source, and syncs them one after another. */
export function rolloutOf(members: readonly Member[], queues: boolean) {
  const { apiVersion, spec } = applicationOf(members[0]!);
  const elements = members.map((member) => ({ app: member.name, ...destinationOf(member) }));
  return {
    apiVersion,
    kind: 'ApplicationSet',
    metadata: { name: 'rollout', annotations: { 'tiphys.io/supersede': queues ? 'queue' : 'restart' } },
    spec: {
      generators: [{ list: { elements } }],
      strategy: rollingSync(...members.map(({ name }) => stepFor(name))),
      template: {
        metadata: { name: '{{app}}', labels: { env: '{{app}}' } },
        spec: { ...spec, destination: { name: '{{name}}', namespace: '{{namespace}}' } },
      },
    },
  };
}
