import { z } from 'zod';
import { formatDuration } from '../formats/duration.ts';
import { isForbidden } from '../kube/errors.ts';
import type { KubeClient, ObjectRef } from '../kube/types.ts';
import type { KubeObject } from '../model/object.ts';
import { parseStoredJson } from '../model/schema.ts';

/** The Lease, in the controller's namespace, to which workers write heartbeats. It is not used as a lock. */
export const WORKERS_LEASE = 'tiphys-workers';
/**
 * The interval at which Kubernetes' own controllers renew their leases. The console warns after three missed
 * beats.
 */
export const HEARTBEAT_MS = 2000;
/** The age at which a heartbeat counts as missing in a one-off read. It allows for clock skew. */
export const SILENT_AFTER_MS = 45_000;

const heartbeatSchema = z.object({
  at: z.iso.datetime(),
  shards: z.int().min(1).max(10_000),
  problem: z.string().optional(),
});

/** `problem` says why the worker cannot work, if it cannot. */
export type Heartbeat = z.infer<typeof heartbeatSchema>;

export function workersLeaseRef(namespace: string): ObjectRef {
  return { group: 'coordination.k8s.io', version: 'v1', kind: 'Lease', namespace, name: WORKERS_LEASE };
}

/**
 * Each shard has two annotations, so that a waiting worker does not overwrite the heartbeat of a working one.
 */
export function heartbeatAnnotation(shard: number, state: 'working' | 'waiting'): string {
  return `tiphys.io/shard-${shard}-${state}`;
}

function newestHeartbeat(lease: KubeObject | undefined): Heartbeat | undefined {
  return Object.values(lease?.metadata.annotations ?? {})
    .flatMap((text) => parseStoredJson(heartbeatSchema, text) ?? [])
    .toSorted((a, b) => Date.parse(b.at) - Date.parse(a.at))[0];
}

export function newestHeartbeatMs(lease: KubeObject | undefined): number {
  return Date.parse(newestHeartbeat(lease)?.at ?? '');
}

/** Returns a warning that app statuses may be stale, or undefined if every shard has a recent heartbeat. */
export function stalenessOf(
  lease: KubeObject | undefined,
  nowMs: number,
  silentAfterMs = SILENT_AFTER_MS,
): string | undefined {
  const annotations = lease?.metadata.annotations ?? {};
  const newest = newestHeartbeat(lease);
  if (newest === undefined) return 'The status may be old: no Tiphys worker has reported here.';
  const ageOf = (beat: Heartbeat | undefined): number => (beat ? nowMs - Date.parse(beat.at) : Infinity);
  for (let shard = 0; shard < newest.shards; shard++) {
    const [working, waiting] = (['working', 'waiting'] as const).map((state) =>
      parseStoredJson(heartbeatSchema, annotations[heartbeatAnnotation(shard, state)]),
    );
    if (ageOf(working) < silentAfterMs) continue;
    const worker = newest.shards > 1 ? `worker of shard ${shard}` : 'worker';
    const time = working ? ` for ${formatDuration(ageOf(working))}` : '';
    const cause = ageOf(waiting) < silentAfterMs ? ` One is ${waiting?.problem}.` : '';
    return `The status may be old: no ${worker} has been at work${time}.${cause}`;
  }
  return undefined;
}

/** Reads the Lease and returns `stalenessOf` it. A user who may not read the Lease gets no warning. */
export async function readStaleness(client: KubeClient, namespace: string): Promise<string | undefined> {
  try {
    return stalenessOf(await client.get(workersLeaseRef(namespace)), Date.now());
  } catch (error) {
    if (isForbidden(error)) return undefined;
    throw error;
  }
}
