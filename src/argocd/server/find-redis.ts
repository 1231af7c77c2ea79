import { readFile } from 'node:fs/promises';
import { fieldAt } from '../../formats/fields.ts';
import { isForbidden } from '../../kube/errors.ts';
import type { KubeClient } from '../../kube/types.ts';
import { PARAMETERS_MAP } from '../parameters/table.ts';
import { type Container, containerOf, listWorkloads } from '../workloads.ts';
import { containerView } from './container-view.ts';
import {
  type ProcessView,
  type RedisAddress,
  type RedisSettings,
  redisSettingsOf,
} from './redis-settings.ts';

/** The worker's command-line options for Argo CD's Redis. */
export interface RedisOptions {
  /** `HOST:PORT`, or `off`. */
  readonly argocdRedis?: string;
  /** Argo CD's own Redis flags. File paths in them refer to the worker's file system. */
  readonly argocdRedisFlags?: readonly string[];
}

const fromParameters = (name: string, key: string): Container['env'][number] => ({
  name,
  valueFrom: { configMapKeyRef: { name: PARAMETERS_MAP, key } },
});

/** The settings as Argo CD's manifests and chart wire them. Used if no argocd-server is found in the namespace. */
const USUAL_CONTAINER: Container = {
  name: '',
  image: '',
  command: [],
  args: [],
  envFrom: [],
  volumeMounts: [],
  env: [
    fromParameters('REDIS_COMPRESSION', 'redis.compression'),
    fromParameters('REDISDB', 'redis.db'),
    { name: 'REDIS_PASSWORD', valueFrom: { secretKeyRef: { name: 'argocd-redis', key: 'auth' } } },
  ],
};

async function serverView(home: KubeClient, namespace: string): Promise<ProcessView | undefined> {
  const workloads = await listWorkloads(home, namespace).catch((error: unknown) => {
    if (isForbidden(error)) return [];
    throw error;
  });
  for (const workload of workloads.filter((each) => fieldAt(each, 'spec', 'replicas') !== 0)) {
    const container = containerOf(workload, 'server');
    if (container)
      return containerView(home, namespace, container, fieldAt(workload, 'spec', 'template', 'spec'));
  }
  return undefined;
}

/** The settings of the Redis to publish to, or undefined if there is none. `env` is the worker's. */
export async function findRedis(
  home: KubeClient,
  options: RedisOptions & { readonly namespace: string; readonly kubeconfig?: string },
  env: NodeJS.ProcessEnv,
): Promise<RedisSettings | undefined> {
  const { namespace, argocdRedis, argocdRedisFlags = [] } = options;
  const isGiven =
    Boolean(argocdRedis) || argocdRedisFlags.some((flag) => /^--(?:redis|sentinel)(?:=|$)/.test(flag));
  // The server's Redis address works only inside its cluster, and a kubeconfig may point at another cluster.
  const isInCluster = env['KUBERNETES_SERVICE_HOST'] && !options.kubeconfig && !env['KUBECONFIG'];
  if (argocdRedis === 'off' || (!isGiven && !isInCluster)) return undefined;
  const server = await serverView(home, namespace);
  if (!isGiven && server === undefined) return undefined;
  const own: ProcessView = {
    args: [...(argocdRedis ? [`--redis=${argocdRedis}`] : []), ...argocdRedisFlags],
    variable: (name) => Promise.resolve(env[name]),
    file: (path) => readFile(path, 'utf8').catch(() => undefined),
  };
  const settings = await redisSettingsOf([
    own,
    server ?? (await containerView(home, namespace, USUAL_CONTAINER)),
  ]);
  if (isGiven) return settings;
  // The worker may run in another namespace, so qualify short host names. TLS must still verify the original name.
  const qualified = ({ host, port }: RedisAddress): RedisAddress => ({
    host: /[.:]|^localhost$/.test(host) ? host : `${host}.${namespace}.svc`,
    port,
  });
  const address = qualified(settings.address);
  const isRenamed = address.host !== settings.address.host && settings.sentinels.length === 0;
  const tls =
    settings.tls && isRenamed ? { ...settings.tls, servername: settings.address.host } : settings.tls;
  return { ...settings, address, sentinels: settings.sentinels.map(qualified), tls };
}
