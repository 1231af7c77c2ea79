import type { Health } from '../../../model/application.ts';
import type { KubeObject } from '../../../model/object.ts';
import { conditionOf, health, struggling, trueCondition } from './status.ts';

export function definitionHealth(object: KubeObject): Health {
  if (trueCondition(object, 'Terminating')) return health('Progressing', 'Its resources are being deleted');
  const names = conditionOf(object, 'NamesAccepted');
  if (names?.status === 'False') return health('Degraded', `Its names are refused: ${names.message}`);
  const violations = trueCondition(object, 'NonStructuralSchema');
  if (violations) return health('Degraded', `Its schema is not structural: ${violations.message}`);
  const established = conditionOf(object, 'Established');
  if (established === undefined) return health('Progressing', 'Not established yet');
  // Every new CRD has Established=False for a moment, so that must not fail a sync immediately.
  return established.status === 'True' ? health('Healthy') : struggling('Not established yet');
}
