import type { Health } from '../../../../model/application.ts';
import type { KubeObject } from '../../../../model/object.ts';
import { describedHealth } from '../described.ts';
import type { Operator } from '../shapes.ts';
import { all, field, isFalse, isTrue } from '../signs.ts';

/** Other products have groups under azure.com too. Only Azure Service Operator has versions named `v1api…`. */
function resourceHealth(object: KubeObject): Health | undefined {
  if (!/\/v1api\d+/.test(object.apiVersion)) return undefined;
  return describedHealth(
    {
      degraded: [all(isFalse('Ready'), field('status.conditions.*.severity', 'Error'))],
      healthy: [isTrue('Ready')],
    },
    object,
  );
}

export const azureServiceOperator: Operator = {
  name: 'Azure Service Operator',
  groups: {
    '*.azure.com': { '*': resourceHealth },
  },
};
