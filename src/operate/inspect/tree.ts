import { builtInHealth, isCustomKind } from '../../engine/health/rules/index.ts';
import { countAt } from '../../engine/health/rules/status.ts';
import { type HiddenKind, readResourceTree } from '../../engine/tree/read.ts';
import type { ResourceNode } from '../../engine/tree/rules/node.ts';
import { directSource } from '../../engine/tree/source.ts';
import { listAt, textAt } from '../../formats/fields.ts';
import type { KubeClient } from '../../kube/types.ts';
import type { Health } from '../../model/application.ts';
import { describeKey, type GroupKind, keyText, type KubeObject } from '../../model/object.ts';
import type { ResourceView } from './resources.ts';
import type { Row } from '../terminal/text.ts';

export interface TreeNode extends ResourceView, Pick<ResourceNode, 'uid' | 'info' | 'images' | 'createdAt'> {
  readonly children: readonly TreeNode[];
}

export interface AppTree {
  readonly roots: readonly TreeNode[];
  readonly hidden: readonly HiddenKind[];
}

/** Bookkeeping kinds, which never explain a problem. */
const LEFT_OUT = ['ControllerRevision', 'Endpoints', 'EndpointSlice'];

/** Details that a pod's health message lacks, such as why it is unschedulable. */
function podDetail(pod: KubeObject): string {
  const containers = ['initContainerStatuses', 'containerStatuses'].flatMap((field) =>
    listAt(pod, 'status', field),
  );
  const first = (...path: string[]): string | undefined =>
    containers.map((container) => textAt(container, ...path)).find(Boolean);
  const restarts = containers.reduce<number>((sum, container) => sum + countAt(container, 'restartCount'), 0);
  const unscheduled = listAt(pod, 'status', 'conditions').find(
    (each) => textAt(each, 'reason') === 'Unschedulable',
  );
  return [
    first('state', 'waiting', 'reason'),
    textAt(unscheduled, 'message'),
    restarts > 0 && `restarts: ${restarts}`,
    first('lastState', 'terminated', 'reason') === 'OOMKilled' && 'last run: OOMKilled',
  ]
    .filter(Boolean)
    .join(', ');
}

function healthOf(object: KubeObject): Health | undefined {
  const health = builtInHealth(object);
  if (health === undefined || object.kind !== 'Pod') return health;
  return { ...health, message: [podDetail(object), health.message].filter(Boolean).join(': ') };
}

function viewOf({ group, version, kind, namespace, name, health }: ResourceNode): ResourceView {
  const key = { group, version, kind, namespace, name };
  return { ...key, status: '', hook: '', health: health?.status ?? '', message: health?.message ?? '' };
}

function isRetired({ kind, health, children }: TreeNode): boolean {
  return kind === 'ReplicaSet' && health === 'Healthy' && children.length === 0;
}

/**
 * The app's resources with their descendants among `nodes`. A root keeps the status and health that the
 * controller reported.
 */
export function buildTree(roots: readonly ResourceView[], nodes: readonly ResourceNode[]): TreeNode[] {
  const byKey = new Map(nodes.map((node) => [keyText(node), node]));
  const byParent = new Map<string, ResourceNode[]>();
  for (const node of nodes)
    for (const parent of (node.parentRefs ?? []).map(keyText))
      byParent.set(parent, [...(byParent.get(parent) ?? []), node]);
  const grow = (view: ResourceView, ancestors: readonly string[]): TreeNode => {
    const line = [...ancestors, keyText(view)];
    const { uid, info, images, createdAt } = byKey.get(keyText(view)) ?? {};
    const children = (byParent.get(keyText(view)) ?? [])
      .filter((child) => !line.includes(keyText(child)))
      .map((child) => grow(viewOf(child), line));
    return { ...view, uid, info, images, createdAt, children };
  };
  return roots.map((root) => grow(root, []));
}

function withoutRetired(node: TreeNode): TreeNode {
  return { ...node, children: node.children.filter((child) => !isRetired(child)).map(withoutRetired) };
}

/** Reads the tree under these resources. `workloadsOnly` avoids listing every kind under a custom resource. */
export async function treeOf(
  client: KubeClient,
  views: readonly ResourceView[],
  workloadsOnly = false,
): Promise<AppTree> {
  const isWorkload = ({ group, kind }: GroupKind): boolean =>
    group === 'apps' || group === 'batch' || kind === 'Pod';
  const { nodes, hidden } = await readResourceTree(client, views, {
    source: directSource(client, { healthOf }),
    excludes: (kind) => LEFT_OUT.includes(kind.kind) || (workloadsOnly && !isWorkload(kind)),
  });
  const roots = buildTree(views, nodes);
  // The app's own resources are known from its status, so being forbidden to list Secrets, for example, hides
  // nothing.
  const hidesSome = (kind: GroupKind): boolean =>
    isWorkload(kind) || isCustomKind(kind) || !views.some((view) => view.kind === kind.kind);
  return {
    // Keep empty ReplicaSets if the user cannot list pods: one of them may be the current one.
    roots: hidden.some(({ kind }) => kind === 'Pod') ? roots : roots.map(withoutRetired),
    hidden: hidden.filter(hidesSome),
  };
}

/** Each resource once, parents first. */
export function allNodes(roots: readonly TreeNode[]): TreeNode[] {
  const flat = (node: TreeNode): TreeNode[] => [node, ...node.children.flatMap(flat)];
  return [...new Map(roots.flatMap(flat).map((node) => [keyText(node), node])).values()];
}

export function isPod({ group, kind }: ResourceView): boolean {
  return group === '' && kind === 'Pod';
}

export function isUnwell({ health }: ResourceView): boolean {
  return !['', 'Healthy', 'Missing'].includes(health);
}

/** The deepest unhealthy descendant, which usually shows the cause. Degraded ones are preferred. */
export function culpritOf(node: TreeNode): TreeNode {
  const below = node.children.map(culpritOf).filter(isUnwell);
  return below.find(({ health }) => health === 'Degraded') ?? below[0] ?? node;
}

export function treeRows(nodes: readonly TreeNode[], indent?: string): Row[] {
  return nodes.flatMap((node, index) => {
    const last = index === nodes.length - 1;
    const label =
      indent === undefined ? describeKey(node) : `${indent}${last ? '└─' : '├─'} ${node.kind} ${node.name}`;
    const below = indent === undefined ? '' : `${indent}${last ? '   ' : '│  '}`;
    return [[label, node.status, node.health, node.hook, node.message], ...treeRows(node.children, below)];
  });
}
