import type { NamespacedName } from './object.ts';

export type WorkflowKind =
  'repository' | 'refresh' | 'sync' | 'finalize' | 'flag' | 'project' | 'appset' | 'rollout' | 'notify';

export const WORKFLOW_TYPE: Readonly<Record<WorkflowKind, string>> = {
  repository: 'refreshRepository',
  refresh: 'refreshApplication',
  sync: 'syncApplication',
  finalize: 'finalizeApplication',
  flag: 'flagApplication',
  project: 'finalizeProject',
  appset: 'reconcileApplicationSet',
  rollout: 'rollOutApplicationSet',
  notify: 'deliverNotifications',
};

/**
 * Raise a workflow's format when a change prevents its open runs from replaying. A starting worker terminates
 * the runs of any other format.
 */
export const WORKFLOW_FORMAT: Readonly<Record<WorkflowKind, number>> = {
  repository: 3,
  refresh: 3,
  sync: 3,
  finalize: 3,
  flag: 3,
  project: 3,
  appset: 3,
  rollout: 3,
  notify: 3,
};

export function kindOfWorkflow(type: string): WorkflowKind | undefined {
  return (Object.keys(WORKFLOW_TYPE) as WorkflowKind[]).find((kind) => WORKFLOW_TYPE[kind] === type);
}

/** Temporal's priority keys. A lower key runs first, and the default is 3. */
export const PRIORITY = { urgent: 1, underWay: 2, notification: 4 } as const;

const LONGEST_ID = 200;

function fnv1a(text: string, seed: number): string {
  let hash = seed;
  for (let index = 0; index < text.length; index++)
    hash = Math.imul(hash ^ text.charCodeAt(index), 0x01000193);
  return (hash >>> 0).toString(16).padStart(8, '0');
}

/**
 * Builds an ID such as `sync/argocd/web`. Temporal may limit IDs to 255 characters, so a long one is cut and
 * ends in a hash.
 */
export function workflowId(kind: WorkflowKind, target: NamespacedName): string {
  const id = `${kind}/${target.namespace}/${target.name}`;
  return id.length <= LONGEST_ID
    ? id
    : `${id.slice(0, LONGEST_ID - 17)}~${fnv1a(id, 0x811c9dc5)}${fnv1a(id, 0x1234567)}`;
}
