import type { NamespacedName } from './object.ts';

export type WorkflowKind = 'refresh' | 'sync' | 'finalize' | 'appset' | 'rollout';

export const WORKFLOW_TYPE: Readonly<Record<WorkflowKind, string>> = {
  refresh: 'refreshApplication',
  sync: 'syncApplication',
  finalize: 'finalizeApplication',
  appset: 'reconcileApplicationSet',
  rollout: 'rollOutApplicationSet',
};

/** Temporal's priority keys: lower goes first, and 3 is its default. */
export const PRIORITY = { urgent: 1, underWay: 2 } as const;

/** The signal that every workflow takes: "look again". */
export const WAKE_SIGNAL = 'wake';

/** Why a workflow is woken. It names things and never carries state. */
export interface Wake {
  readonly reason: string;
  /** Ask the repository for its revisions again. */
  readonly checkSource?: boolean;
  /** Resources, as `keyText` writes them, to read from the cluster whatever a cache says. */
  readonly changed?: readonly string[];
  /** Read every resource from the cluster. */
  readonly checkLive?: boolean;
  /** A person waits for it, so it goes ahead of other work. */
  readonly urgent?: boolean;
}

const MOST_NAMED_CHANGES = 20;

/** One wake that asks for all that both ask for. It keeps the reason that matters more. */
export function mergeWakes(first: Wake | undefined, second: Wake): Wake {
  if (first === undefined) return second;
  const changed = [...new Set([...(first.changed ?? []), ...(second.changed ?? [])])];
  const checkLive = first.checkLive || second.checkLive || changed.length > MOST_NAMED_CHANGES;
  const weight = (wake: Wake): number => (wake.urgent ? 2 : Number(wake.checkSource === true));
  return {
    reason: weight(second) > weight(first) ? second.reason : first.reason,
    ...(first.checkSource || second.checkSource ? { checkSource: true } : {}),
    ...(first.urgent || second.urgent ? { urgent: true } : {}),
    ...(checkLive ? { checkLive } : changed.length > 0 ? { changed } : {}),
  };
}

const LONGEST_ID = 200;

function fnv1a(text: string, seed: number): string {
  let hash = seed;
  for (let index = 0; index < text.length; index++)
    hash = Math.imul(hash ^ text.charCodeAt(index), 0x01000193);
  return (hash >>> 0).toString(16).padStart(8, '0');
}

/** `sync/argocd/web`. Temporal may limit IDs to 255 characters, so a long one ends in a hash of the whole. */
export function workflowId(kind: WorkflowKind, target: NamespacedName): string {
  const id = `${kind}/${target.namespace}/${target.name}`;
  return id.length <= LONGEST_ID
    ? id
    : `${id.slice(0, LONGEST_ID - 17)}~${fnv1a(id, 0x811c9dc5)}${fnv1a(id, 0x1234567)}`;
}

/** Keyword search attributes. Postgres has ten slots for them. */
export const SearchAttribute = {
  app: 'TiphysApp',
  project: 'TiphysProject',
  cluster: 'TiphysCluster',
  revision: 'TiphysRevision',
  outcome: 'TiphysOutcome',
} as const;
