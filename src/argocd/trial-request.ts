import { z } from 'zod';
import { Kind } from '../kube/kinds.ts';
import type { ObjectRef } from '../kube/types.ts';

/**
 * `tiphys install --take-over` creates this ConfigMap, and a worker that waits for Argo CD writes its answer into it. The
 * user's machine may have no route to a pod, but both can reach the API server. The key `ignore` is a JSON list of names.
 */
export function trialRef(namespace: string): ObjectRef {
  return { ...Kind.configMap, version: 'v1', namespace, name: 'tiphys-take-over' };
}

/** The keys of the answer. `waiting` says why the worker cannot begin, and `tried` holds the `Trial` as JSON. */
export type TrialKey = 'waiting' | 'tried';

export const trialSchema = z.object({
  apps: z.number(),
  sets: z.number(),
  clusters: z.number(),
  problems: z.array(z.string()),
});

export type Trial = z.infer<typeof trialSchema>;
