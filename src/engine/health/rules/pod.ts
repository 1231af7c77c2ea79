import type { Health } from '../../../model/application.ts';
import type { KubeObject } from '../../../model/object.ts';
import { fieldAt, listAt, textAt } from '../../../formats/fields.ts';
import { countAt, health, trueCondition } from './status.ts';

const STUCK_REASON = /^Err|Error$|BackOff$/;

function failureOf(container: unknown): string {
  const ended = fieldAt(container, 'state', 'terminated');
  const code = countAt(ended, 'exitCode');
  if (code === 0) return '';
  const name = textAt(container, 'name');
  if (textAt(ended, 'reason') === 'OOMKilled') return `Container ${name} was OOMKilled`;
  return textAt(ended, 'message') || `Container ${name} ended with exit code ${code}`;
}

export function podHealth(object: KubeObject): Health {
  const message = textAt(object, 'status', 'message');
  const containers = listAt(object, 'status', 'containerStatuses');
  // A pod that runs to completion may be a hook. Do not fail it while it can still succeed.
  const runsForEver = textAt(object, 'spec', 'restartPolicy') === 'Always';
  const stuck = containers
    .map((container) => fieldAt(container, 'state', 'waiting'))
    .filter((waiting) => STUCK_REASON.test(textAt(waiting, 'reason')))
    .map((waiting) => textAt(waiting, 'message') || textAt(waiting, 'reason'));
  if (runsForEver && stuck.length > 0) return health('Degraded', stuck.join(', '));

  switch (textAt(object, 'status', 'phase')) {
    case 'Pending':
      return health('Progressing', message);
    case 'Succeeded':
      return health('Healthy', message);
    case 'Failed': {
      const all = [...listAt(object, 'status', 'initContainerStatuses'), ...containers];
      return health('Degraded', message || all.map(failureOf).find((failure) => failure !== ''));
    }
    case 'Running': {
      if (!runsForEver) return health('Progressing', message);
      if (trueCondition(object, 'Ready')) return health('Healthy', message);
      const restarted = containers.some((container) => fieldAt(container, 'lastState', 'terminated'));
      return health(restarted ? 'Degraded' : 'Progressing', message);
    }
    default:
      return health('Unknown', message);
  }
}
