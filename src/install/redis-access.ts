import { z } from 'zod';
import type { KubeClient } from '../kube/types.ts';
import type { KubeObject } from '../model/object.ts';
import { LABELS, WORKER_NAME, WORKER_SELECTOR } from './manifests.ts';

const NETWORK_POLICY = { group: 'networking.k8s.io', version: 'v1', kind: 'NetworkPolicy' };

const selector = z.looseObject({ matchLabels: z.record(z.string(), z.string()).optional() });
const specSchema = z.object({
  podSelector: selector.default({}),
  ingress: z
    .array(
      z.object({
        from: z.array(z.object({ podSelector: selector.optional() })).default([]),
        ports: z.unknown().optional(),
      }),
    )
    .default([]),
});

function selects(pods: z.infer<typeof selector> | undefined, pattern: RegExp): boolean {
  return Object.values(pods?.matchLabels ?? {}).some((value) => pattern.test(value));
}

/**
 * For each NetworkPolicy that lets Argo CD's controller reach Redis, one that lets the workers in too. Argo CD's policy
 * owns ours, so that both are deleted together: alone, ours would block all other traffic to Redis.
 */
export async function redisAccess(client: KubeClient, namespace: string): Promise<KubeObject[]> {
  return (await client.list(NETWORK_POLICY, { namespace })).flatMap(
    ({ apiVersion, kind, metadata, spec }) => {
      const { podSelector, ingress } = specSchema.parse(spec);
      const rules = ingress.filter(({ from }) =>
        from.some((peer) => selects(peer.podSelector, /application-controller$/)),
      );
      if (!selects(podSelector, /redis/) || rules.length === 0) return [];
      const { name, uid = '' } = metadata;
      return {
        apiVersion,
        kind,
        metadata: {
          name: `${WORKER_NAME}-${name}`,
          namespace,
          labels: LABELS,
          ownerReferences: [{ apiVersion, kind, name, uid }],
        },
        spec: {
          podSelector,
          policyTypes: ['Ingress'],
          ingress: rules.map(({ ports }) => ({
            from: [{ podSelector: { matchLabels: WORKER_SELECTOR } }],
            ports,
          })),
        },
      };
    },
  );
}
