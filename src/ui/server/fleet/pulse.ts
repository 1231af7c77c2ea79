import { isForbidden, isNotFound } from '../../../kube/errors.ts';
import type { KubeObject } from '../../../model/object.ts';
import type { Installation } from '../../../operate/installation.ts';
import { HEARTBEAT_MS, newestHeartbeatMs, stalenessOf, WORKERS_LEASE } from '../../../state/heartbeats.ts';
import type { Problem } from '../../api.ts';
import { problemOf } from '../problem.ts';

const PAUSE_MS = 500;
const PATIENCE_MS = 4000;
/** Measured on this process's clock, so it needs no allowance for clock skew. */
const SILENT_AFTER_MS = 3 * HEARTBEAT_MS;

export interface Pulse {
  /** Why the API server does not answer. */
  readonly problem?: Problem | undefined;
  /** Why the statuses may be old although the API server answers. */
  readonly staleness?: string | undefined;
}

/**
 * A watch can be silent for a minute before it counts as broken. So while someone looks, this reads the workers' Lease
 * each second, which shows within seconds that the API server or the workers are gone.
 */
export function createPulse({ client, namespace }: Installation, onRecovered: () => void): () => Pulse {
  const path = `/apis/coordination.k8s.io/v1/namespaces/${namespace}/leases/${WORKERS_LEASE}`;
  let pulse: Pulse = {};
  let [dueMs, failures] = [0, 0];
  let newest = { atMs: NaN, seenMs: 0 };

  function stalenessIn(lease: KubeObject | undefined): string | undefined {
    const [atMs, nowMs] = [newestHeartbeatMs(lease), Date.now()];
    if (atMs !== newest.atMs) newest = { atMs, seenMs: nowMs };
    return stalenessOf(lease, nowMs) ?? stalenessOf(lease, atMs + nowMs - newest.seenMs, SILENT_AFTER_MS);
  }

  async function read(): Promise<Pulse> {
    const signal = AbortSignal.timeout(PATIENCE_MS);
    try {
      return { staleness: stalenessIn((await client.scoped({ signal }).request('GET', path)) as KubeObject) };
    } catch (error) {
      if (isNotFound(error)) return { staleness: stalenessIn(undefined) };
      if (isForbidden(error)) return {};
      const message = `the API server has not answered for ${PATIENCE_MS / 1000} s`;
      return { problem: signal.aborted ? { kind: 'unreachable', message } : problemOf(error) };
    }
  }

  async function renew(): Promise<void> {
    dueMs = Infinity;
    const now = await read();
    // One slow answer is no outage, and listing everything again would only add to the load.
    if (failures > 1 && !now.problem) onRecovered();
    failures = now.problem ? failures + 1 : 0;
    [pulse, dueMs] = [now, Date.now() + PAUSE_MS];
  }

  return () => {
    if (Date.now() >= dueMs) void renew();
    return pulse;
  };
}
