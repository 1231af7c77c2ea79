import { fieldAt, listAt, textAt } from '../formats/fields.ts';
import { Kind } from '../kube/kinds.ts';
import type { KubeClient } from '../kube/types.ts';
import type { KubeObject } from '../model/object.ts';

/** A container that waits for one of these reasons does not start without help. */
const STUCK =
  /^(?:ImagePullBackOff|InvalidImageName|ErrImageNeverPull|CreateContainerConfigError|CrashLoopBackOff)$/;

export interface PodTrouble {
  readonly text: string;
  readonly isStuck: boolean;
}

function troublesOf(pod: KubeObject): PodTrouble[] {
  const describe = (state: unknown, lastWords = ''): PodTrouble => {
    const reason = textAt(state, 'reason');
    const words = [
      `pod ${pod.metadata.name}:`,
      reason,
      textAt(state, 'message'),
      lastWords && `(${lastWords})`,
    ];
    return { text: words.filter(Boolean).join(' '), isStuck: STUCK.test(reason) };
  };
  const waiting = listAt(pod, 'status', 'containerStatuses').flatMap((container) => {
    const state = fieldAt(container, 'state', 'waiting');
    // The end of a crashed container's log, which is lost once a failed take-over deletes the pod.
    const log = textAt(container, 'lastState', 'terminated', 'message');
    return state ? [describe(state, log.trim().split('\n').at(-1))] : [];
  });
  const unscheduled = listAt(pod, 'status', 'conditions').filter(
    (condition) => textAt(condition, 'reason') === 'Unschedulable',
  );
  return [...waiting, ...unscheduled.map((condition) => describe(condition))];
}

/** Why the pods of one of our Deployments do not run. */
export async function podTroubles(
  client: KubeClient,
  namespace: string,
  name: string,
): Promise<PodTrouble[]> {
  const deployment = await client.get({ group: 'apps', kind: 'Deployment', namespace, name });
  // A pod that a quota or an admission policy refuses is never created, so only the Deployment can tell.
  const refusals = listAt(deployment, 'status', 'conditions')
    .filter((condition) => textAt(condition, 'type') === 'ReplicaFailure')
    .map((condition) => ({ text: `deployment/${name}: ${textAt(condition, 'message')}`, isStuck: false }));
  const pods = await client.list(Kind.pod, { namespace, labelSelector: `app.kubernetes.io/name=${name}` });
  return [...refusals, ...pods.filter(({ metadata }) => !metadata.deletionTimestamp).flatMap(troublesOf)];
}
