import { PodInfo } from '../../engine/tree/rules/pod.ts';
import type { ResourceKey } from '../../model/object.ts';
import type { ResourceView } from '../inspect/resources.ts';
import { culpritOf, isPod, isUnwell, type TreeNode } from '../inspect/tree.ts';

/** Maps the status that `kubectl get pods` shows to a phrase that completes "a pod …". */
const POD_TROUBLES: Readonly<Record<string, string>> = {
  CrashLoopBackOff: 'crashes in a loop',
  ImagePullBackOff: 'cannot pull its image',
  ErrImagePull: 'cannot pull its image',
  InvalidImageName: 'has an invalid image name',
  CreateContainerConfigError: 'cannot be configured',
  OOMKilled: 'ran out of memory',
  Evicted: 'was evicted',
  Error: 'ended with an error',
  Pending: 'has not started',
  ContainerCreating: 'has not started',
};

export interface Trouble {
  /** A sentence without its full stop. */
  readonly clause: string;
  /** A resource is Degraded, so waiting is unlikely to help. */
  readonly isBroken: boolean;
  readonly told: { readonly detail: string | undefined; readonly pod: ResourceKey | undefined };
}

/** For example, `Deployment web`. The namespace is left out, since it adds little within one app. */
export function named({ kind, name }: Partial<ResourceKey>): string {
  return `${kind} ${name}`;
}

function stateOf(node: TreeNode): string {
  const reason = node.info?.find(({ name }) => name === PodInfo.reason)?.value.replace(/^Init:/, '') ?? '';
  return Object.hasOwn(POD_TROUBLES, reason) ? `${POD_TROUBLES[reason]}` : `is ${node.health}`;
}

/** A hook has a phase instead of a health status. */
export function mayBeTroubled(view: ResourceView): boolean {
  return isUnwell(view) || (view.hook !== '' && ['Running', 'Failed', 'Error'].includes(view.status));
}

/** The worst problem among these resources and their descendants. */
export function troubleIn(roots: readonly TreeNode[]): Trouble | undefined {
  const unwell = roots
    .filter(mayBeTroubled)
    .map((root) => ({ root, culprit: culpritOf(root) }))
    .filter(({ culprit }) => isUnwell(culprit));
  const degraded = unwell.find(({ root, culprit }) => [root.health, culprit.health].includes('Degraded'));
  const { root, culprit } = degraded ?? unwell[0] ?? {};
  if (root === undefined || culprit === undefined) return undefined;
  const { group, kind, namespace, name } = culprit;
  const below = `${isPod(culprit) ? 'a pod' : named(culprit)} ${stateOf(culprit)}`;
  const clause =
    culprit === root
      ? `${named(root)} ${stateOf(root)}`
      : `${named(root)} ${root.health ? `is ${root.health} because` : root.status === 'Running' ? 'has not ended because' : 'failed because'} ${below}`;
  const pod = isPod(culprit) ? { group, kind, namespace, name } : undefined;
  return { clause, isBroken: degraded !== undefined, told: { detail: culprit.message || undefined, pod } };
}
