import { clusterInfoOf } from '../../kube/cluster-secret.ts';
import { type Commons, createCommons } from '../../kube/commons.ts';
import type { KubeClient } from '../../kube/types.ts';
import type { ClusterInfo } from '../../model/cluster.ts';
import { digestOf } from '../../formats/digest.ts';
import { InputError } from '../../messages/errors.ts';
import { type KubeObject, secretText } from '../../model/object.ts';
import type { Configuration } from '../../state/configuration.ts';

/** When credentials are replaced, requests in flight on the old client get this long to finish. */
const RETIRE_AFTER_MS = 60_000;

/** One connection pool for each destination cluster. Credentials are loaded here and nowhere else. */
export interface ClusterPool {
  clientFor(cluster: ClusterInfo): Promise<KubeClient>;
  /** Closes the client of a cluster whose Secret was deleted. */
  forget(secretName: string): void;
  close(): Promise<void>;
}

interface Entry {
  readonly client: KubeClient;
  readonly credentials: string;
  readonly version: string | undefined;
}

export function createClusterPool(
  home: KubeClient,
  configuration: Configuration,
  connect: (secret: KubeObject, commons: Commons) => KubeClient,
): ClusterPool {
  const entries = new Map<string, Entry>();
  const commons = createCommons(() => entries.size);

  function forget(name: string): void {
    const client = entries.get(name)?.client;
    entries.delete(name);
    if (client) setTimeout(() => void client.close(), RETIRE_AFTER_MS).unref();
  }

  return {
    async clientFor({ secret: wanted, server }) {
      if (wanted === undefined) return home;
      const { name, resourceVersion } = wanted;
      const current = entries.get(name);
      if (current?.version === resourceVersion) return current.client;
      const find = (secrets: readonly KubeObject[]): KubeObject | undefined =>
        secrets.find(({ metadata }) => metadata.name === name);
      let secret = find(await configuration.clusterSecrets.recent());
      if (secret?.metadata.resourceVersion !== resourceVersion)
        secret = find(await configuration.clusterSecrets.fresh());
      // Credentials may change during a sync, but the server URL may not, because the project check was made
      // for that URL.
      if (secret === undefined || clusterInfoOf(secret).server !== server)
        throw new InputError(`cluster Secret ${name} no longer registers ${server}`);
      const credentials = digestOf([server, secretText(secret, 'config')]);
      const kept = entries.get(name);
      if (kept?.credentials !== credentials) forget(name);
      const client = kept?.credentials === credentials ? kept.client : connect(secret, commons);
      entries.set(name, { client, credentials, version: secret.metadata.resourceVersion });
      return client;
    },
    forget,
    async close() {
      await Promise.all([...entries.values()].map(({ client }) => client.close()));
    },
  };
}
