import { awaits, type Operator } from '../shapes.ts';
import { isFalse, isTrue } from '../signs.ts';

export const argoEvents: Operator = {
  name: 'Argo Events',
  groups: {
    'argoproj.io': {
      EventBus: { degraded: [isFalse('*')], healthy: [isTrue('Configured'), isTrue('Deployed')] },
      // These report False conditions until their EventBus is ready.
      'EventSource Sensor': { ...awaits('Deployed'), struggling: [isFalse('*')] },
    },
  },
};
