import { setTimeout as sleep } from 'node:timers/promises';
import { timestamp } from '../../formats/duration.ts';
import type { KubeClient } from '../../kube/types.ts';
import { keyOf, type KubeObject } from '../../model/object.ts';
import { NODE } from './node.ts';
import { LOG_ANNOTATION } from './fake-log.ts';
import { isOnNode, nextCrashMs, podState, podStatus, restartsOf } from './fake-pod.ts';
import { fakeStatus } from './fake-status.ts';

const KINDS = [
  { group: '', kind: 'Pod' },
  { group: '', kind: 'Service' },
  { group: '', kind: 'PersistentVolumeClaim' },
  { group: 'networking.k8s.io', kind: 'Ingress' },
];
const ATTEMPTS = 5;
const BY_KUBELET = { fieldManager: 'kubelet' };

export interface KubeletOptions {
  readonly everyPodLogs?: boolean | undefined;
}

function reportBackOff(client: KubeClient, pod: KubeObject): Promise<unknown> {
  const { namespace = '', name, uid } = pod.metadata;
  const event = {
    apiVersion: 'v1',
    kind: 'Event',
    metadata: { namespace, name: `${name}.back-off` },
    involvedObject: { apiVersion: 'v1', kind: 'Pod', namespace, name, uid },
    type: 'Warning',
    reason: 'BackOff',
    message: `Back-off restarting failed container in pod ${name}`,
    source: { component: 'kubelet', host: NODE },
    count: restartsOf(pod),
    lastTimestamp: timestamp(Date.now()),
  };
  return client.patch(keyOf(event), 'apply', event, BY_KUBELET);
}

async function simulate(client: KubeClient, object: KubeObject, options: KubeletOptions): Promise<unknown> {
  const { uid, resourceVersion, deletionTimestamp, deletionGracePeriodSeconds, namespace, name } =
    object.metadata;
  const isPod = object.kind === 'Pod';
  const podPath = `/api/v1/namespaces/${namespace}/pods/${name}`;
  if (deletionTimestamp !== undefined) {
    const atOnce = { gracePeriodSeconds: 0, preconditions: { uid } };
    return isPod && deletionGracePeriodSeconds && client.request('DELETE', podPath, atOnce);
  }
  if (isPod && !isOnNode(object) && (options.everyPodLogs || object.metadata.annotations?.[LOG_ANNOTATION]))
    return client.request('POST', `${podPath}/binding`, { metadata: { name, uid }, target: { name: NODE } });
  const status = isPod ? podStatus(object, Date.now()) : fakeStatus(object);
  if (status === undefined) return undefined;
  const patch = { metadata: { resourceVersion }, status };
  const updated = await client.patch(keyOf(object), 'merge', patch, { ...BY_KUBELET, subresource: 'status' });
  return isPod && isOnNode(updated) && podState(updated) === 'crashing' && reportBackOff(client, updated);
}

/**
 * Plays the kubelet, a load balancer and a storage driver until the signal aborts. It writes statuses, and runs
 * nothing.
 */
export async function runKubelet(
  unscoped: KubeClient,
  options: KubeletOptions,
  signal: AbortSignal,
): Promise<void> {
  const client = unscoped.scoped({ signal });

  async function simulateWithRetries(seen: KubeObject, afterMs?: number): Promise<unknown> {
    for (let attempt = 0; attempt < ATTEMPTS && !signal.aborted; attempt++) {
      const pauseMs = attempt === 0 ? afterMs : attempt * 200;
      try {
        if (pauseMs !== undefined) await sleep(pauseMs, undefined, { ref: false });
        const object = pauseMs === undefined ? seen : await client.get(keyOf(seen));
        return object && (await simulate(client, object, options));
      } catch {
        // A conflict, or an API server that is restarting: read the object again.
      }
    }
    return undefined;
  }

  const onObject = (object: KubeObject): void => {
    void simulateWithRetries(object);
    const crashMs = object.kind === 'Pod' ? nextCrashMs(object) : undefined;
    // The extra 100 ms allow for a timer that fires a little early.
    if (crashMs !== undefined) void simulateWithRetries(object, Math.max(crashMs - Date.now(), 0) + 100);
  };
  await Promise.allSettled(
    KINDS.map((kind) => client.watch(kind, {}, { onObject, onDelete: () => undefined })),
  );
}
