import { keepPreviousData, type UseQueryResult } from '@tanstack/react-query';
import type { AppPage, Runs, TreeNode, TreePage } from '../../api.ts';
import { useApi, useCostlyApi } from '../client.ts';

const TREE_MS = 3000;

export interface AppProps {
  readonly app: AppPage;
}

export interface TreeProps extends AppProps {
  readonly tree: UseQueryResult<TreePage>;
}

export function pathOf({ id }: Pick<AppPage, 'id'>): string {
  return `/apps/${id}`;
}

export function useTree(app: AppPage): UseQueryResult<TreePage> {
  const path = `${pathOf(app)}/tree`;
  return useCostlyApi(path, [path, app.sentence, app.sync, app.health], TREE_MS);
}

export function useRuns(app: AppPage): UseQueryResult<Runs> {
  const path = `${pathOf(app)}/runs`;
  const queryKey = [path, app.timeline?.startedAt, app.timeline?.phase];
  return useApi<Runs>(path, 20_000, { queryKey, staleTime: 5000, placeholderData: keepPreviousData });
}

export function flatten(nodes: readonly TreeNode[]): TreeNode[] {
  return nodes.flatMap((node) => [node, ...flatten(node.children)]);
}

export function idOf({ group, kind, namespace, name }: TreeNode): string {
  return [group, kind, namespace, name].join('/');
}
