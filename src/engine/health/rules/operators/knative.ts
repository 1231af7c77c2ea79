import { awaits, decidedBy, type Operator } from '../shapes.ts';
import { isFalse } from '../signs.ts';

export const knative: Operator = {
  name: 'Knative',
  groups: {
    'serving.knative.dev': { 'Service Configuration Revision Route DomainMapping': decidedBy('Ready') },
    // For these kinds, Ready is also False while a resource that they refer to is being created.
    'eventing.knative.dev': { 'Broker Trigger': awaits('Ready') },
    'messaging.knative.dev': { 'Channel InMemoryChannel KafkaChannel Subscription': awaits('Ready') },
    'sources.knative.dev': { '*': awaits('Ready') },
    'operator.knative.dev': {
      'KnativeServing KnativeEventing': { ...awaits('Ready'), degraded: [isFalse('*', 'Error')] },
    },
  },
};
