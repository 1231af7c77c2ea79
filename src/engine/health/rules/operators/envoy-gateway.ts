import { NO_HEALTH, onceAnswered, type Operator } from '../shapes.ts';
import { isFalse } from '../signs.ts';

export const envoyGateway: Operator = {
  name: 'Envoy Gateway',
  groups: {
    'gateway.envoyproxy.io': {
      // A policy whose target does not exist gets no status.
      'BackendTrafficPolicy ClientTrafficPolicy SecurityPolicy EnvoyExtensionPolicy EnvoyPatchPolicy':
        onceAnswered({
          conditions: 'status.ancestors.*.conditions',
          struggling: [isFalse('Accepted')],
          healthy: [],
        }),
      EnvoyProxy: NO_HEALTH,
    },
  },
};
