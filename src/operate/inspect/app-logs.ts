import { Kind } from '../../kube/kinds.ts';
import { InputError } from '../../messages/errors.ts';
import type { Application } from '../../model/application.ts';
import { getApp } from '../apps.ts';
import { withDestination } from '../destination.ts';
import type { Installation } from '../installation.ts';
import { type LogOptions, type LogReader, readLogs } from './logs.ts';
import { resourceViews } from './resources.ts';
import { allNodes, isPod, isUnwell, type TreeNode, treeOf } from './tree.ts';

/** The same limit as argocd's. */
const MOST_PODS = 10;

/** Chooses resources at any depth of an app's tree. */
export interface NodeFilter {
  readonly group?: string | undefined;
  readonly kind?: string | undefined;
  readonly name?: string | undefined;
}

/** The resources that match the filter, with all their descendants. */
export function nodesUnder(roots: readonly TreeNode[], { group, kind, name }: NodeFilter): TreeNode[] {
  const fits = (node: TreeNode): boolean =>
    (group === undefined || node.group === group) &&
    (!kind || node.kind.toLowerCase() === kind.toLowerCase()) &&
    (!name || node.name === name);
  const chosen = allNodes(roots).filter(fits);
  if (chosen.length === 0 && (kind || name))
    throw new InputError(`the app has no ${[kind || 'resource', name].filter(Boolean).join(' ')}`);
  return allNodes(chosen);
}

/** Reads the logs of an app's pods. If there are too many pods, the unhealthy ones are preferred. */
export function readAppLogs(
  installation: Installation,
  app: Application,
  options: LogOptions & NodeFilter,
  { onLine, onGap, signal }: Omit<LogReader, 'pods'>,
): Promise<void> {
  const said = new Set<string>();
  const sayOnce = (message: string): void => void (said.has(message) || (said.add(message), onGap(message)));
  return withDestination(installation, app, (client) => {
    const pods: LogReader['pods'] = async () => {
      const current = await getApp(installation, `${app.metadata.namespace}/${app.metadata.name}`);
      const { roots, hidden } = await treeOf(client, resourceViews(current, true));
      const found = nodesUnder(roots, options).filter((node) => isPod(node) && node.uid !== undefined);
      const none = hidden[0]?.reason ?? `${app.metadata.name} has no such pods`;
      if (found.length === 0 && (!options.follow || hidden.length > 0)) throw new InputError(none);
      if (found.length > MOST_PODS) sayOnce(`only ${MOST_PODS} of ${found.length} pods are shown`);
      const chosen = found.toSorted((a, b) => Number(isUnwell(b)) - Number(isUnwell(a))).slice(0, MOST_PODS);
      const objects = await Promise.all(
        chosen.map(({ namespace, name }) => client.get({ ...Kind.pod, namespace, name })),
      );
      return objects.filter((pod) => pod !== undefined);
    };
    return readLogs(client, options, { pods, onLine, onGap: sayOnce, signal });
  });
}
