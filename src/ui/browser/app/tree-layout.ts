import { Graph, layout } from '@dagrejs/dagre';
import type { TreeNode } from '../../api.ts';
import { flatten, idOf } from './data.ts';

export const BOX = { width: 256, height: 54 };
export const ROOT = { id: 'app', width: 44, height: 44 };
const GAP = 44;
/** A larger drawing is unreadable, so the rest is left to the search. */
const MOST_ROOTS = 80;
const MOST_CHILDREN = 6;

export interface Box {
  readonly id: string;
  readonly parent: string;
  /** A box for one resource, or for the number of siblings that are folded away. */
  readonly node: TreeNode | number;
}

export interface Point {
  readonly x: number;
  readonly y: number;
}

export interface Drawing {
  readonly width: number;
  readonly height: number;
  /** The middle of each box, by its ID. */
  readonly places: ReadonlyMap<string, Point>;
}

export function hasProblem({ health, status }: TreeNode): boolean {
  return !['', 'Healthy'].includes(health) || !['', 'Synced', 'Succeeded', 'Pruned'].includes(status);
}

/** The matching resources, with their ancestors and descendants. */
export function narrowed(nodes: readonly TreeNode[], fits: (node: TreeNode) => boolean): TreeNode[] {
  return nodes.flatMap((node) => {
    if (fits(node)) return [node];
    const children = narrowed(node.children, fits);
    return children.length > 0 ? [{ ...node, children }] : [];
  });
}

/** Unhealthy resources come first, then workloads. Past a limit, the rest are folded unless their parent is in `opened`. */
export function boxesOf(nodes: readonly TreeNode[], opened: readonly string[], parent = ROOT.id): Box[] {
  const rank = (node: TreeNode): number =>
    flatten([node]).some(hasProblem) ? 0 : node.children.length > 0 && !node.hook ? 1 : 2;
  const pages = 1 + opened.filter((id) => id === parent).length;
  const most = parent === ROOT.id ? pages * MOST_ROOTS : MOST_CHILDREN + (pages - 1) * MOST_ROOTS;
  const shown = nodes.toSorted((a, b) => rank(a) - rank(b)).slice(0, most);
  return [
    ...shown.flatMap((node) => {
      const id = `${parent} ${idOf(node)}`;
      return [{ id, parent, node }, ...boxesOf(node.children, opened, id)];
    }),
    ...(nodes.length > most ? [{ id: `${parent} more`, parent, node: nodes.length - most }] : []),
  ];
}

/** `edges` are pairs of a parent's ID and a child's. */
export function draw(edges: readonly (readonly [string, string])[]): Drawing {
  const graph = new Graph().setGraph({
    rankdir: 'LR',
    align: 'UL',
    nodesep: 10,
    ranksep: GAP,
    marginx: 20,
    marginy: 20,
  });
  graph.setNode(ROOT.id, { ...ROOT });
  for (const [parent, child] of edges) graph.setNode(child, { ...BOX }).setEdge(parent, child, {});
  layout(graph, { disableOptimalOrderHeuristic: true });
  const { width = 0, height = 0 } = graph.graph() as Partial<Drawing>;
  return {
    width,
    height,
    places: new Map(graph.nodes().map((id) => [id, graph.node(id) as Point])),
  };
}

/** The SVG path between the middles of a parent and a child. */
export function elbow(from: Point, to: Point): string {
  const bend = Math.min(Math.abs(to.y - from.y), 10);
  const down = Math.sign(to.y - from.y) * bend;
  return `M${from.x} ${from.y}H${to.x - (BOX.width + GAP) / 2}V${to.y - down}q0 ${down} ${bend} ${down}H${to.x}`;
}
