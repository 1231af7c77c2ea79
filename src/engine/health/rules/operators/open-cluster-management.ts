import { decidedBy, type Operator, phases } from '../shapes.ts';
import { all, any, field, not } from '../signs.ts';

const COMPLIANCE = phases('status.compliant', { healthy: ['Compliant'], degraded: ['NonCompliant'] });

export const openClusterManagement: Operator = {
  name: 'Open Cluster Management',
  groups: {
    'policy.open-cluster-management.io': {
      // A policy that is disabled, or is placed on no cluster, counts as Healthy.
      Policy: {
        ...COMPLIANCE,
        healthy: [
          any(
            field('status.compliant', 'Compliant'),
            field('spec.disabled', true),
            all(field('status.placement'), not(field('status.status'))),
          ),
        ],
      },
      ConfigurationPolicy: { ...COMPLIANCE, generation: 'status.lastEvaluatedGeneration' },
      CertificatePolicy: COMPLIANCE,
      OperatorPolicy: decidedBy('Compliant'),
    },
  },
};
