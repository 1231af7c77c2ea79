import { fieldAt, listAt, textAt } from '../../../formats/fields.ts';
import type { KubeObject } from '../../../model/object.ts';
import { conditionOf, countAt, trueCondition } from '../../health/rules/status.ts';
import { milliValue } from '../../../formats/quantity.ts';

/** The names of a Pod's info items, as Argo CD's UI looks for them. */
export const PodInfo = {
  reason: 'Status Reason',
  node: 'Node',
  containers: 'Containers',
  restarts: 'Restart Count',
  cpu: 'cpu',
  memory: 'memory',
} as const;

const isSidecar = (container: unknown): boolean => textAt(container, 'restartPolicy') === 'Always';
const isReady = (status: unknown): boolean => fieldAt(status, 'ready') === true;
const sum = (numbers: readonly number[]): number => numbers.reduce((total, each) => total + each, 0);

export function hasEnded(pod: KubeObject): boolean {
  return ['Succeeded', 'Failed'].includes(textAt(pod, 'status', 'phase'));
}

export function podImages(pod: KubeObject): string[] {
  const containers = [...listAt(pod, 'spec', 'initContainers'), ...listAt(pod, 'spec', 'containers')];
  return [...new Set(containers.map((container) => textAt(container, 'image')))];
}

/**
 * A Pod's effective request, in thousandths, as the scheduler computes it: the peak over start-up and normal running.
 */
export function podRequest(pod: KubeObject, resource: string): number {
  const requestOf = (holder: unknown): number =>
    milliValue(fieldAt(holder, 'resources', 'requests', resource));
  let sidecars = 0;
  let starting = 0;
  for (const container of listAt(pod, 'spec', 'initContainers')) {
    starting = Math.max(starting, sidecars + requestOf(container));
    if (isSidecar(container)) sidecars += requestOf(container);
  }
  const running = sidecars + sum(listAt(pod, 'spec', 'containers').map(requestOf));
  const overhead = milliValue(fieldAt(pod, 'spec', 'overhead', resource));
  return (requestOf(pod['spec']) || Math.max(starting, running)) + overhead;
}

/** Why a container is not running. Empty if it is running or has no reason. */
function stoppedReason(status: unknown): string {
  const ended = fieldAt(status, 'state', 'terminated');
  if (ended === undefined) return textAt(status, 'state', 'waiting', 'reason');
  const signal = countAt(ended, 'signal');
  return textAt(ended, 'reason') || (signal ? `Signal:${signal}` : `ExitCode:${countAt(ended, 'exitCode')}`);
}

/** The columns STATUS, READY and RESTARTS of `kubectl get pods`. */
function summaryOf(pod: KubeObject): { reason: string; ready: string; restarts: number } {
  const initContainers = listAt(pod, 'spec', 'initContainers');
  const sidecars = initContainers.filter(isSidecar).map((container) => textAt(container, 'name'));
  const runsBeside = (status: unknown): boolean =>
    sidecars.includes(textAt(status, 'name')) && fieldAt(status, 'started') === true;
  const initStatuses = listAt(pod, 'status', 'initContainerStatuses');
  const stuckAt = initStatuses.findIndex(
    (status) => fieldAt(status, 'state', 'terminated', 'exitCode') !== 0 && !runsBeside(status),
  );
  const reached = stuckAt < 0 ? initStatuses : initStatuses.slice(0, stuckAt + 1);
  const initialized = stuckAt < 0 || trueCondition(pod, 'Initialized') !== undefined;
  const statuses = initialized ? listAt(pod, 'status', 'containerStatuses') : [];
  const running = statuses.filter((status) => isReady(status) && fieldAt(status, 'state', 'running'));

  const stopped = statuses.map(stoppedReason).find(Boolean);
  const holdUp = stoppedReason(initStatuses[stuckAt]).replace(/^PodInitializing$/, '');
  const isGated = conditionOf(pod, 'PodScheduled')?.reason === 'SchedulingGated';
  const ownReason = textAt(pod, 'status', 'reason');
  const isLeaving = pod.metadata.deletionTimestamp !== undefined;
  const reasons = [
    isLeaving && ownReason === 'NodeLost' && 'Unknown',
    isLeaving && !hasEnded(pod) && 'Terminating',
    stopped === 'Completed' && running.length > 0 ? 'Running' : stopped,
    stuckAt >= 0 && `Init:${holdUp || `${stuckAt}/${initContainers.length}`}`,
    isGated && 'SchedulingGated',
    ownReason,
    textAt(pod, 'status', 'phase'),
  ];
  const ready = running.length + reached.filter((status) => runsBeside(status) && isReady(status)).length;
  return {
    reason: reasons.find(Boolean) || '',
    ready: `${ready}/${listAt(pod, 'spec', 'containers').length + sidecars.length}`,
    restarts: sum([...reached, ...statuses].map((status) => countAt(status, 'restartCount'))),
  };
}

export function podInfo(pod: KubeObject): { name: string; value: string }[] {
  const { reason, ready, restarts } = summaryOf(pod);
  const requested = hasEnded(pod) ? [] : [PodInfo.cpu, PodInfo.memory];
  return [
    ...(reason ? [{ name: PodInfo.reason, value: reason }] : []),
    { name: PodInfo.node, value: textAt(pod, 'spec', 'nodeName') },
    { name: PodInfo.containers, value: ready },
    ...(restarts > 0 ? [{ name: PodInfo.restarts, value: String(restarts) }] : []),
    ...requested.map((name) => ({ name, value: String(podRequest(pod, name)) })),
  ];
}
