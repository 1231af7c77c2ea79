import type { Health } from '../../../model/application.ts';
import type { KubeObject } from '../../../model/object.ts';
import { listAt } from '../../../formats/fields.ts';
import { health, readConditions } from './status.ts';

/** InsufficientPods is not a failure: a budget that allows no disruption for lack of pods is working as intended. */
export function disruptionBudgetHealth(object: KubeObject): Health {
  const conditions = readConditions(listAt(object, 'status', 'conditions'));
  if (conditions.length === 0) return health('Progressing', 'Waiting for its controller to count the pods');
  const failure = conditions.find(
    ({ status, reason }) => status === 'False' && reason !== 'InsufficientPods',
  );
  return failure ? health('Degraded', failure.message || failure.reason) : health('Healthy');
}
