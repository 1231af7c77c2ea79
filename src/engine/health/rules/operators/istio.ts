import { NO_HEALTH, type Operator, phases } from '../shapes.ts';
import { isFalse, isTrue } from '../signs.ts';

export const istio: Operator = {
  name: 'Istio',
  groups: {
    'install.istio.io': {
      // The numbers are those of the same values in Istio's protobuf enumeration.
      IstioOperator: phases('status.status', {
        healthy: ['HEALTHY', 3],
        degraded: ['ERROR', 4, 'ACTION_REQUIRED', 5],
      }),
    },
    'sailoperator.io': {
      'Istio IstioCNI IstioRevision ZTunnel': {
        struggling: [isFalse('Reconciled')],
        healthy: [isTrue('Ready')],
      },
    },
    // These CRDs declare conditions, but istiod writes them only if status reporting is enabled.
    'networking.istio.io': { '*': NO_HEALTH },
    'security.istio.io': { '*': NO_HEALTH },
    'telemetry.istio.io': { '*': NO_HEALTH },
    'extensions.istio.io': { '*': NO_HEALTH },
  },
};
