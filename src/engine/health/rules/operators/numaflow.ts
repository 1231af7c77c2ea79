import type { Health } from '../../../../model/application.ts';
import type { KubeObject } from '../../../../model/object.ts';
import { describedHealth } from '../described.ts';
import type { Operator } from '../shapes.ts';
import { type Description, field, isFalse, isUnknown } from '../signs.ts';
import { health } from '../status.ts';

/** The conditions about child resources are False while their pods start. Paused is healthy: the spec asked for it. */
const RUNNING: Description = {
  degraded: [
    field('status.phase', 'Failed'),
    isFalse('Configured'),
    isFalse('Deployed'),
    isFalse('*', 'ProgressDeadlineExceeded', /^Pod/),
  ],
  struggling: [isFalse('*')],
  progressing: [isUnknown('*')],
  healthy: [field('status.phase', 'Running', 'Paused')],
};

/** Numaplane labels an upgrade that failed its assessment, and may leave it running. */
function runningHealth(object: KubeObject): Health {
  return object.metadata.labels?.['numaplane.numaproj.io/progressive-result-state'] === 'failed'
    ? health('Degraded', 'Its progressive upgrade failed')
    : describedHealth(RUNNING, object);
}

export const numaflow: Operator = {
  name: 'Numaflow',
  groups: {
    'numaflow.numaproj.io': { 'Pipeline Vertex MonoVertex InterStepBufferService': runningHealth },
  },
};
