import type { Operator } from '../shapes.ts';
import { field, isFalse, isTrue } from '../signs.ts';

export const kserve: Operator = {
  name: 'KServe',
  groups: {
    'serving.kserve.io': {
      InferenceService: {
        suspended: [isTrue('Stopped')],
        busy: [field('status.modelStatus.transitionStatus', 'InProgress')],
        degraded: [
          field('status.modelStatus.transitionStatus', 'BlockedByFailedLoad', 'InvalidSpec'),
          isFalse('Ready'),
        ],
        healthy: [isTrue('Ready')],
        message: 'status.modelStatus.lastFailureInfo.message',
        // `status.observedGeneration` is the generation of the underlying workload, not of this object.
        generation: false,
      },
    },
  },
};
