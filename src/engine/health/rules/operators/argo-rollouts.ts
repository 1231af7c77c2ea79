import { fieldAt, listAt, textAt } from '../../../../formats/fields.ts';
import type { Health } from '../../../../model/application.ts';
import type { KubeObject } from '../../../../model/object.ts';
import { describedHealth } from '../described.ts';
import { asGeneration, isBehind } from '../generation.ts';
import { NO_HEALTH, type Operator, phases } from '../shapes.ts';
import { type Description, field, isFalse, isTrue, reaches } from '../signs.ts';
import { countAt, health, STALE } from '../status.ts';

const PHASES = phases('status.phase', {
  healthy: ['Healthy'],
  suspended: ['Paused'],
  degraded: ['Degraded'],
});

/** Before 1.0 the controller wrote no phase. */
const COUNTS: Description = {
  degraded: [isTrue('InvalidSpec'), isFalse('Progressing', 'RolloutAborted', 'ProgressDeadlineExceeded')],
  healthy: [
    reaches('status.updatedReplicas', 'spec.replicas'),
    reaches('status.availableReplicas', 'status.updatedReplicas'),
  ],
};

function healthWithoutPhase(rollout: KubeObject): Health {
  const counted = describedHealth(COUNTS, rollout);
  if (counted.status === 'Degraded' || counted === STALE) return counted;
  if (fieldAt(rollout, 'spec', 'paused') === true || listAt(rollout, 'status', 'pauseConditions').length > 0)
    return health('Suspended', 'The rollout is paused');
  if (counted.status !== 'Healthy') return counted;
  const status = rollout['status'];
  const serving = [
    textAt(status, 'blueGreen', 'activeSelector'),
    textAt(status, 'stableRS') || textAt(status, 'canary', 'stableRS'),
  ].filter(Boolean);
  if (serving.length === 0 || serving.some((hash) => hash !== textAt(status, 'currentPodHash')))
    return health('Progressing', 'Waiting for the new revision to be promoted');
  // Blue-green and routed canaries keep the old pods for a while on purpose.
  const canary = fieldAt(rollout, 'spec', 'strategy', 'canary');
  const old = countAt(status, 'replicas') - countAt(status, 'updatedReplicas');
  return canary && !fieldAt(canary, 'trafficRouting') && old > 0
    ? health('Progressing', `Old replicas still to stop: ${old}`)
    : counted;
}

function rolloutHealth(rollout: KubeObject): Health {
  const status = rollout['status'];
  if (isBehind(fieldAt(status, 'observedGeneration'), rollout)) return STALE;
  const workload = asGeneration(rollout.metadata.annotations?.['rollout.argoproj.io/workload-generation']);
  const observed = asGeneration(fieldAt(status, 'workloadObservedGeneration'));
  if (workload !== undefined && observed !== undefined && observed !== workload)
    return health('Progressing', 'Waiting for its controller to see the change to its workloadRef');
  if (textAt(status, 'phase') === '' && textAt(status, 'currentPodHash') !== '')
    return healthWithoutPhase(rollout);
  // A client sets `status.abort`, and the controller updates the phase only later.
  return describedHealth(
    {
      ...PHASES,
      degraded: [field('status.phase', 'Degraded'), field('status.abort', true), isTrue('InvalidSpec')],
    },
    rollout,
  );
}

/** The phase Inconclusive is not listed, so it gives Unknown. */
const ANALYSIS = phases('status.phase', {
  healthy: ['Successful'],
  degraded: ['Failed', 'Error'],
  progressing: ['Pending', 'Running'],
});

export const argoRollouts: Operator = {
  name: 'Argo Rollouts',
  groups: {
    'argoproj.io': {
      Rollout: rolloutHealth,
      'AnalysisRun Experiment': ANALYSIS,
      'AnalysisTemplate ClusterAnalysisTemplate': NO_HEALTH,
    },
  },
};
