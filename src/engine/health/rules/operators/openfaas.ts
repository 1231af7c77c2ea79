import type { Operator } from '../shapes.ts';
import { all, isFalse, isTrue } from '../signs.ts';

export const openfaas: Operator = {
  name: 'OpenFaaS',
  groups: {
    'openfaas.com': {
      // A function with no replicas has been scaled to zero.
      Function: {
        suspended: [all(isTrue('Ready'), isFalse('Healthy', 'ReplicaAvailable'))],
        degraded: [isTrue('Stalled')],
        progressing: [isTrue('Reconciling')],
        healthy: [isTrue('Ready')],
      },
    },
  },
};
