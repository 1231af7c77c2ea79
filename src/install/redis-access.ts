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

function names(pods: z.infer<typeof selector> | undefined, pattern: RegExp): boolean {
  return Object.values(pods?.matchLabels ?? {}).some((value) => pattern.test(value));
}

/**
 * Lets the workers in wherever a policy lets Argo CD's controller reach Redis. Each goes with the policy that it adds
 * to: alone, it would shut everything else out of Redis.
 */
export async function redisAccess(client: KubeClient, namespace: string): Promise<KubeObject[]> {
  return (await client.list(NETWORK_POLICY, { namespace })).flatMap(
    ({ apiVersion, kind, metadata, spec }) => {
      const { podSelector, ingress } = specSchema.parse(spec);
      const rules = ingress.filter(({ from }) =>
        from.some((peer) => names(peer.podSelector, /application-controller$/)),
      );
      if (!names(podSelector, /redis/) || rules.length === 0) return [];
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
