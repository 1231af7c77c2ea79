import { setTimeout as sleep } from 'node:timers/promises';
import { type Trial, trialRef, trialSchema } from '../argocd/trial-request.ts';
import { formatDuration } from '../formats/duration.ts';
import { fieldAt, textAt } from '../formats/fields.ts';
import type { KubeClient } from '../kube/types.ts';
import { LABELS, WORKER_NAME, workerRef } from './manifests.ts';
import { podTroubles } from './pod-troubles.ts';
import { TEMPORAL_NAME } from './temporal.ts';

const POLL_MS = 500;

export interface Proof {
  readonly namespace: string;
  readonly timeoutMs: number;
  /** The names of apps, sets, clusters and sidecars that the trial leaves out. */
  readonly ignore: readonly string[];
  readonly signal: AbortSignal;
  readonly onProgress: (text: string) => void;
}

/** The trial waits for this, so that an old pod with another image or identity cannot answer it. */
async function isRolledOut(client: KubeClient, namespace: string): Promise<boolean> {
  const deployment = await client.get(workerRef(namespace));
  if (deployment === undefined) return true;
  const count = (name: string): number => Number(fieldAt(deployment, 'status', name) ?? 0);
  const isSeen = count('observedGeneration') >= (deployment.metadata.generation ?? 0);
  return (
    isSeen &&
    count('updatedReplicas') === fieldAt(deployment, 'spec', 'replicas') &&
    count('replicas') === count('updatedReplicas')
  );
}

async function untilTried(
  client: KubeClient,
  { namespace, timeoutMs, ignore, signal, onProgress }: Proof,
): Promise<Trial> {
  const ref = trialRef(namespace);
  let said = '';
  for (
    const deadline = Date.now() + timeoutMs;
    Date.now() < deadline;
    await sleep(POLL_MS, undefined, { signal })
  ) {
    const request = await client.get(ref);
    const tried = textAt(request, 'data', 'tried');
    if (tried) return trialSchema.parse(JSON.parse(tried));
    const isCurrent = await isRolledOut(client, namespace);
    const troubles = [
      ...(await podTroubles(client, namespace, WORKER_NAME)),
      ...(await podTroubles(client, namespace, TEMPORAL_NAME)),
    ];
    const stuck = isCurrent && troubles.find(({ isStuck }) => isStuck);
    if (stuck) throw new Error(stuck.text);
    if (request === undefined && isCurrent)
      await client.create({
        apiVersion: 'v1',
        kind: ref.kind,
        metadata: { namespace, name: ref.name, labels: LABELS },
        data: { ignore: JSON.stringify(ignore) },
      });
    const waiting = textAt(request, 'data', 'waiting');
    const state = [
      waiting ? `a worker is ${waiting}` : 'no worker has answered',
      ...troubles.map(({ text }) => text),
    ].join('; ');
    if (state !== said) onProgress((said = state));
  }
  throw new Error(`no worker was ready within ${formatDuration(timeoutMs)}: ${said}`);
}

/** Fails unless a worker, with its own identity, has reached Temporal and every cluster and repository. */
export async function proveWorkers(client: KubeClient, proof: Proof): Promise<Trial> {
  const ref = trialRef(proof.namespace);
  await client.delete(ref);
  const trial = await untilTried(client, proof).finally(() => client.delete(ref));
  if (trial.problems.length === 0) return trial;
  for (const message of trial.problems) proof.onProgress(message);
  throw new Error(
    'a worker cannot do what is listed above: mend it, or pass --ignore NAME to go on without it',
  );
}
