import { textAt } from '../../../../formats/fields.ts';
import type { Health } from '../../../../model/application.ts';
import type { KubeObject } from '../../../../model/object.ts';
import { describedHealth } from '../described.ts';
import { NO_HEALTH, type Operator } from '../shapes.ts';
import { field } from '../signs.ts';
import { countAt, health, struggling } from '../status.ts';

/** The operator reports replicas as the text `ready/wanted`. A sidecar collector has no pods of its own. */
function collectorHealth(collector: KubeObject): Health {
  if (textAt(collector, 'spec', 'mode') === 'sidecar') return health('Healthy');
  const [, ready, wanted] =
    /^(\d+)\/(\d+)$/.exec(textAt(collector, 'status', 'scale', 'statusReplicas')) ?? [];
  if (ready === undefined) return describedHealth({ healthy: [field('status.version')] }, collector);
  const due = Math.max(Number(wanted), Math.min(1, countAt(collector, 'spec', 'replicas')));
  if (Number(ready) >= due) return health('Healthy');
  const message = `${ready} of ${due} pods are ready`;
  return ready === '0' ? struggling(message) : health('Progressing', message);
}

export const openTelemetry: Operator = {
  name: 'OpenTelemetry',
  groups: {
    'opentelemetry.io': { OpenTelemetryCollector: collectorHealth, Instrumentation: NO_HEALTH },
  },
};
