import { listAt, textAt } from '../../../../formats/fields.ts';
import type { Health } from '../../../../model/application.ts';
import type { KubeObject } from '../../../../model/object.ts';
import { attachmentHealth, refused } from '../attachment.ts';
import { describedHealth } from '../described.ts';
import { isBehind } from '../generation.ts';
import { NO_HEALTH, type Operator } from '../shapes.ts';
import { any, type Description, isFalse, isTrue, isUnknown } from '../signs.ts';
import { STALE, valuesAt } from '../status.ts';

/** Each parent has conditions of its own, and a refusal by any of them counts. */
const ROUTE: Description = {
  conditions: 'status.parents.*.conditions',
  degraded: [refused('Accepted'), refused('ResolvedRefs')],
  progressing: [isFalse('Accepted'), isUnknown('Accepted'), isFalse('Programmed'), isUnknown('Programmed')],
  healthy: [isTrue('Accepted')],
};

/** Waits for each parent in the spec to see the current generation. Stale entries of removed parents are ignored. */
function routeHealth(route: KubeObject): Health {
  const awaited = listAt(route, 'spec', 'parentRefs').some((parent) => {
    const entries = listAt(route, 'status', 'parents').filter(
      (entry) => textAt(entry, 'parentRef', 'name') === textAt(parent, 'name'),
    );
    const generations = valuesAt(entries, '*.conditions.*.observedGeneration');
    return generations.length > 0 && generations.every((observed) => isBehind(observed, route));
  });
  return awaited ? STALE : describedHealth(ROUTE, route);
}

const GATEWAY: Description = {
  degraded: [refused('Accepted'), refused('ResolvedRefs'), isFalse('Programmed', 'Invalid')],
  healthy: [any(isTrue('Programmed'), isTrue('Ready'))],
};

const LISTENERS: Description = {
  conditions: 'status.listeners.*.conditions',
  degraded: [refused('Accepted'), refused('ResolvedRefs'), isTrue('Conflicted')],
  progressing: [isFalse('Programmed')],
  healthy: [],
};

function gatewayHealth(gateway: KubeObject): Health {
  const [whole, listeners] = [describedHealth(GATEWAY, gateway), describedHealth(LISTENERS, gateway)];
  return whole.status === 'Healthy' || listeners.status === 'Degraded' ? listeners : whole;
}

export const gatewayApi: Operator = {
  name: 'Gateway API',
  groups: {
    'gateway.networking.k8s.io': {
      GatewayClass: { degraded: [refused('Accepted')], healthy: [isTrue('Accepted')] },
      'Gateway ListenerSet': gatewayHealth,
      'HTTPRoute GRPCRoute TLSRoute TCPRoute UDPRoute': routeHealth,
      // It gets no status until a route uses its Service.
      BackendTLSPolicy: attachmentHealth,
      ReferenceGrant: NO_HEALTH,
    },
  },
};
