import { isNotFound } from '../kube/errors.ts';
import type { KubeClient } from '../kube/types.ts';
import { messageOf } from '../messages/errors.ts';
import type { Logger } from '../messages/logger.ts';
import type { Readiness } from '../messages/readiness.ts';
import { publicMessage } from '../state/conditions.ts';
import {
  type Heartbeat,
  heartbeatAnnotation,
  SILENT_AFTER_MS,
  WORKERS_LEASE,
  workersLeaseRef,
} from '../state/heartbeats.ts';
import type { Shard } from './triggers/fleet.ts';

const BY_WORKER = { fieldManager: 'tiphys' };

interface Surroundings {
  readonly home: KubeClient;
  readonly namespace: string;
  readonly shard: Shard;
  readonly readiness: Readiness;
  readonly logger: Logger;
}

/**
 * Returns a function that writes one heartbeat to the workers' Lease: either that this shard has a working
 * worker, or what the worker is waiting for. Errors are logged and never thrown.
 */
export function createHeartbeat({
  home,
  namespace,
  shard,
  readiness,
  logger,
}: Surroundings): () => Promise<void> {
  let isFailing = false;

  async function write(): Promise<void> {
    const [problem] = readiness.problems();
    const at = new Date().toISOString();
    const beat: Heartbeat = { at, shards: shard.count, problem: problem && publicMessage(problem, 300) };
    const annotations = {
      [heartbeatAnnotation(shard.index, problem ? 'waiting' : 'working')]: JSON.stringify(beat),
    };
    // A Lease's timestamps must have microsecond precision.
    const spec = problem
      ? {}
      : { renewTime: at.replace('Z', '000Z'), leaseDurationSeconds: SILENT_AFTER_MS / 1000 };
    try {
      await home.patch(workersLeaseRef(namespace), 'merge', { metadata: { annotations }, spec }, BY_WORKER);
    } catch (error) {
      if (!isNotFound(error)) throw error;
      const metadata = { name: WORKERS_LEASE, namespace, annotations };
      await home.create({ apiVersion: 'coordination.k8s.io/v1', kind: 'Lease', metadata, spec }, BY_WORKER);
    }
  }

  return () =>
    write().then(
      () => void (isFailing = false),
      (error: unknown) => {
        if (!isFailing) logger.warn({ error: messageOf(error) }, `cannot renew the Lease ${WORKERS_LEASE}`);
        isFailing = true;
      },
    );
}
