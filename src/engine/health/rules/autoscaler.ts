import type { Health } from '../../../model/application.ts';
import type { KubeObject } from '../../../model/object.ts';
import { listAt } from '../../../formats/fields.ts';
import { health, readConditions } from './status.ts';

/** `autoscaling/v1` has no field for conditions. */
const CONDITIONS_ANNOTATION = 'autoscaling.alpha.kubernetes.io/conditions';
const FAILURES = [
  'AbleToScale/FailedGetScale',
  'AbleToScale/FailedUpdateScale',
  'ScalingActive/FailedGetResourceMetric',
  'ScalingActive/InvalidSelector',
];

function rawConditions(object: KubeObject): readonly unknown[] | undefined {
  if (object.apiVersion !== 'autoscaling/v1') return listAt(object, 'status', 'conditions');
  try {
    return listAt(JSON.parse(object.metadata.annotations?.[CONDITIONS_ANNOTATION] ?? '[]'));
  } catch {
    return undefined;
  }
}

/**
 * The first matching condition decides. So missing metrics do not degrade an autoscaler that reports AbleToScale
 * first.
 */
export function autoscalerHealth(object: KubeObject): Health {
  const conditions = rawConditions(object);
  if (conditions === undefined) return health('Unknown', `${CONDITIONS_ANNOTATION} is not JSON`);
  for (const { type, reason, status, message } of readConditions(conditions)) {
    if (FAILURES.includes(`${type}/${reason}`)) return health('Degraded', message);
    if (status === 'True' && ['AbleToScale', 'ScalingLimited'].includes(type))
      return health('Healthy', message);
  }
  return health('Progressing', 'Waiting for the autoscaler to start');
}
