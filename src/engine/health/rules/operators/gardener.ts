import type { Operator } from '../shapes.ts';
import { describedHealth } from '../described.ts';
import { type Description, field } from '../signs.ts';
import { health } from '../status.ts';

/** Gardener sums up a Shoot's conditions and its last operation in this label. */
const LABEL = 'shoot.gardener.cloud/status';
const VERDICTS = new Map([
  ['healthy', health('Healthy')],
  ['unhealthy', health('Degraded', `${LABEL} is unhealthy`)],
  ['unknown', health('Unknown', `${LABEL} is unknown`)],
]);

/** Checked before the label, which lags behind a change to the spec. */
const OPERATION: Description = {
  degraded: [field('status.lastOperation.state', 'Failed')],
  progressing: [field('status.lastOperation.state', 'Pending', 'Processing')],
  healthy: [],
  message: 'status.lastOperation.description',
};

export const gardener: Operator = {
  name: 'Gardener',
  groups: {
    'core.gardener.cloud': {
      Shoot(shoot) {
        const operation = describedHealth(OPERATION, shoot);
        if (operation.status !== 'Healthy') return operation;
        const verdict = VERDICTS.get(shoot.metadata.labels?.[LABEL] ?? '');
        return verdict ?? health('Progressing', `Waiting for ${LABEL} to be healthy`);
      },
    },
  },
};
