import type { Health } from '../../../../model/application.ts';
import type { KubeObject } from '../../../../model/object.ts';
import { describedHealth } from '../described.ts';
import { decidedBy, type Operator } from '../shapes.ts';
import { all, isFalse, isTrue, not } from '../signs.ts';
import { conditionOf } from '../status.ts';

/** The operator updates `observedGeneration` only on success, so ignore the generation when Ready is False. */
function topologyHealth(object: KubeObject): Health {
  const generation = conditionOf(object, 'Ready')?.status === 'False' ? false : undefined;
  return describedHealth({ ...decidedBy('Ready'), generation }, object);
}

export const rabbitmq: Operator = {
  name: 'RabbitMQ',
  groups: {
    'rabbitmq.com': {
      RabbitmqCluster: {
        degraded: [all(isFalse('ReconcileSuccess'), not(isFalse('ReconcileSuccess', 'Initialization')))],
        healthy: [isTrue('ClusterAvailable'), isTrue('AllReplicasReady')],
      },
      'Binding Exchange Federation OperatorPolicy Permission Policy Queue Shovel TopicPermission User Vhost':
        topologyHealth,
    },
  },
};
