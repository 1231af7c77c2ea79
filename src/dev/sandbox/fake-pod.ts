import { timestamp } from '../../formats/duration.ts';
import { fieldAt, listAt, textAt } from '../../formats/fields.ts';
import type { KubeObject } from '../../model/object.ts';
import { OUTCOME_ANNOTATION, type Status } from './fake-status.ts';

/** The kubelet's back-off between restarts of a container. */
const FIRST_BACKOFF_MS = 10_000;
const LONGEST_BACKOFF_MS = 300_000;

const PHASES = {
  running: 'Running',
  held: 'Pending',
  crashing: 'Running',
  succeeded: 'Succeeded',
  failed: 'Failed',
} as const;

type PodState = keyof typeof PHASES;

export function podState(pod: KubeObject): PodState {
  const outcome = pod.metadata.annotations?.[OUTCOME_ANNOTATION];
  const runsToEnd = fieldAt(pod, 'spec', 'restartPolicy') !== 'Always';
  if (outcome === 'hold') return 'held';
  if (outcome === 'fail' && runsToEnd) return 'failed';
  if (outcome === 'fail' || outcome === 'crash') return 'crashing';
  return runsToEnd ? 'succeeded' : 'running';
}

export function isOnNode(pod: KubeObject): boolean {
  return textAt(pod, 'spec', 'nodeName') !== '';
}

export function restartsOf(pod: KubeObject): number {
  return Number(fieldAt(listAt(pod, 'status', 'containerStatuses')[0], 'restartCount') ?? 0);
}

function backoffMs(restarts: number): number {
  return Math.min(FIRST_BACKOFF_MS * 2 ** (restarts - 1), LONGEST_BACKOFF_MS);
}

/** When a crash-looping pod on the node next restarts and crashes. Undefined for any other pod. */
export function nextCrashMs(pod: KubeObject): number | undefined {
  const [container] = listAt(pod, 'status', 'containerStatuses');
  const lastMs = Date.parse(textAt(container, 'lastState', 'terminated', 'finishedAt'));
  const loops = isOnNode(pod) && podState(pod) === 'crashing' && !Number.isNaN(lastMs);
  return loops ? lastMs + backoffMs(restartsOf(pod)) : undefined;
}

function containerStatus(pod: KubeObject, container: unknown, now: string): Status {
  const state = podState(pod);
  const restartCount = restartsOf(pod) + (state === 'crashing' ? 1 : 0);
  const ended = (exitCode: number, reason: string): Status => ({
    terminated: { exitCode, reason, startedAt: now, finishedAt: now },
  });
  const name = textAt(container, 'name');
  const message = `back-off ${backoffMs(restartCount) / 1000}s restarting failed container=${name}`;
  const states = {
    running: { running: { startedAt: now } },
    held: { waiting: { reason: 'ContainerCreating' } },
    crashing: { waiting: { reason: 'CrashLoopBackOff', message } },
    succeeded: ended(0, 'Completed'),
    failed: ended(1, 'Error'),
  };
  return {
    name,
    image: fieldAt(container, 'image'),
    imageID: '',
    ready: state === 'running',
    restartCount,
    state: states[state],
    lastState: state === 'crashing' ? ended(1, 'Error') : undefined,
  };
}

/** The status to write to a pod. Undefined if its status is up to date. */
export function podStatus(pod: KubeObject, nowMs: number): Status | undefined {
  const phase = fieldAt(pod, 'status', 'phase');
  const state = podState(pod);
  const reason = `Sandbox${state.charAt(0).toUpperCase()}${state.slice(1)}`;
  const isShown = listAt(pod, 'status', 'conditions').some((item) => fieldAt(item, 'reason') === reason);
  const crashesAgain = (nextCrashMs(pod) ?? Infinity) <= nowMs;
  if (phase === 'Succeeded' || phase === 'Failed' || (isShown && !crashesAgain)) return undefined;
  const now = timestamp(nowMs);
  return {
    phase: PHASES[state],
    startTime: fieldAt(pod, 'status', 'startTime') ?? now,
    conditions: [
      { type: 'Ready', status: state === 'running' ? 'True' : 'False', reason, lastTransitionTime: now },
    ],
    containerStatuses: listAt(pod, 'spec', 'containers').map((each) => containerStatus(pod, each, now)),
  };
}
