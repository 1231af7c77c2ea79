import { NO_HEALTH, type Operator } from '../shapes.ts';
import { type Description, field, isFalse, isTrue } from '../signs.ts';

/** NotReady with the reason Creating is not a failure. */
const RECONCILED: Description = {
  suspended: [isTrue('ReconciliationPaused')],
  busy: [isTrue('NotReady', 'Creating')],
  degraded: [isTrue('NotReady'), isFalse('Ready')],
  healthy: [isTrue('Ready')],
};

export const strimzi: Operator = {
  name: 'Strimzi',
  groups: {
    'kafka.strimzi.io': {
      'Kafka KafkaBridge KafkaConnect KafkaMirrorMaker2 KafkaTopic KafkaUser': RECONCILED,
      KafkaConnector: {
        ...RECONCILED,
        degraded: [
          isTrue('NotReady'),
          field('status.connectorStatus.connector.state', 'FAILED'),
          field('status.connectorStatus.tasks.*.state', 'FAILED'),
        ],
      },
      // A node pool gets its status only once its Kafka exists, which may be in a later wave.
      KafkaNodePool: NO_HEALTH,
    },
  },
};
