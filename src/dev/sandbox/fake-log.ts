import { listAt, textAt } from '../../formats/fields.ts';
import type { KubeObject } from '../../model/object.ts';

/**
 * A pod annotation with the log text of its containers. Lines appended later are sent to clients that follow the log.
 */
export const LOG_ANNOTATION = 'sandbox.tiphys.io/log';

export interface FakeRun {
  readonly startedAt: string;
  readonly lines: readonly string[];
  readonly isRunning: boolean;
}

/** The container run whose log a kubelet would serve, or the kubelet's error message if there is none. */
export function fakeRun(pod: KubeObject, container: string, previous: boolean): FakeRun | string {
  const status = listAt(pod, 'status', 'containerStatuses').find(
    (each) => textAt(each, 'name') === container,
  );
  const running = previous ? '' : textAt(status, 'state', 'running', 'startedAt');
  const ended = previous ? '' : textAt(status, 'state', 'terminated', 'startedAt');
  const startedAt = running || ended || textAt(status, 'lastState', 'terminated', 'startedAt');
  const subject = `container "${container}" in pod "${pod.metadata.name}"`;
  if (startedAt === '')
    return previous
      ? `previous terminated ${subject} not found`
      : `${subject} is waiting to start: ${textAt(status, 'state', 'waiting', 'reason')}`;
  const text =
    pod.metadata.annotations?.[LOG_ANNOTATION] ?? `${textAt(status, 'image')} only pretends to run here`;
  return { startedAt, lines: text.replace(/\n$/, '').split('\n'), isRunning: running !== '' };
}
