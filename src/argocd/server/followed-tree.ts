import type { StepContext } from '../../engine/context.ts';
import { permittedCluster } from '../../engine/destination/resolve.ts';
import { openDestination } from '../../engine/destination/open.ts';
import { readPolicy } from '../../engine/project/policy.ts';
import { keyOfEntry } from '../../engine/refresh/rules/findings.ts';
import { permittedAccess } from '../../engine/source/revision.ts';
import { appSource, appTreeOptions } from '../../engine/tree/app-options.ts';
import { type Host, hostReader } from '../../engine/tree/hosts.ts';
import { type OrphanSearch, readOrphans } from '../../engine/tree/orphans.ts';
import { readResourceTree } from '../../engine/tree/read.ts';
import type { ResourceNode } from '../../engine/tree/rules/node.ts';
import { type WatchedSource, watchedSource } from '../../engine/tree/watched-source.ts';
import type { TreeWatches } from '../../engine/tree/watches.ts';
import type { Application, ResourceStatus } from '../../model/application.ts';
import type { ClusterInfo } from '../../model/cluster.ts';
import { failureOf } from '../../model/failure.ts';
import { keyText } from '../../model/object.ts';
import { sourcesOf } from '../../model/target.ts';
import { ConditionType } from '../../state/conditions.ts';

/** Argo CD's `ApplicationTree`. */
export interface ApplicationTree {
  readonly nodes: readonly ResourceNode[];
  readonly orphanedNodes: readonly ResourceNode[];
  readonly hosts: readonly Host[];
}

/** One app's tree. Watches make it cheap to re-read, and `onChange` is called when it should be. */
export interface FollowedTree {
  /** With `thorough`, the kinds and hosts that no watch covers are read again too. */
  read(app: Application, resources: readonly ResourceStatus[], thorough: boolean): Promise<ApplicationTree>;
  isSearchDue(): boolean;
  close(): void;
}

/** What all followed trees of a worker share. */
export interface TreeSurroundings {
  readonly context: StepContext;
  readonly watches: TreeWatches;
  readonly isApp: OrphanSearch['isApp'];
}

/**
 * The app's cluster, or undefined if its project forbids its sources or destination. The tree is then empty, because
 * Argo CD's server lets users read and act on whatever a tree lists.
 */
async function shownCluster(context: StepContext, app: Application): Promise<ClusterInfo | undefined> {
  try {
    await permittedAccess(context, app, sourcesOf(app.spec));
    return await permittedCluster(context, app, app.spec.destination, 'recent');
  } catch (error) {
    const failure = failureOf(error);
    if (failure.kind === 'final' && failure.condition === ConditionType.invalidSpec) return undefined;
    throw error;
  }
}

export function followTree(
  { context, watches, isApp }: TreeSurroundings,
  onChange: () => void,
): FollowedTree {
  let held: { basis: string; source: WatchedSource; hostsOf: ReturnType<typeof hostReader> } | undefined;
  let closed = false;

  return {
    async read(app, resources, thorough) {
      const cluster = await shownCluster(context, app);
      if (cluster === undefined) return { nodes: [], orphanedNodes: [], hosts: [] };
      const dest = await openDestination(context, app, cluster);
      const { project } = await readPolicy(context, app, 'recent');
      if (closed) throw new Error('the tree is no longer followed');
      const { client, settings } = dest;
      const basis = `${client.identity.connection} ${settings.digest}`;
      const newHostReader = (): ReturnType<typeof hostReader> =>
        hostReader(client, settings.shownLabels.hosts);
      if (held?.basis !== basis) {
        held?.source.close();
        const source = watchedSource(appSource(context, dest), { client, watches, onChange });
        held = { basis, source, hostsOf: newHostReader() };
      } else if (thorough || held.source.isSearchDue()) {
        held.source.searchAgain();
        held.hostsOf = newHostReader();
      }
      const { source, hostsOf } = held;
      const roots = resources.map(keyOfEntry).filter(({ kind, name }) => kind && name);
      const tree = await readResourceTree(client, roots, appTreeOptions(dest, project, source));
      // Do not show a hook or a pruned resource as Missing once it is gone.
      const unwanted = new Set(resources.filter((it) => it.hook || it.requiresPruning).map(keyText));
      const nodes = tree.nodes.filter((node) => node.uid !== undefined || !unwanted.has(keyText(node)));
      const orphanedNodes = await readOrphans(context, dest, { project, managed: resources, source, isApp });
      return { nodes, orphanedNodes, hosts: await hostsOf(nodes) };
    },
    isSearchDue: () => held?.source.isSearchDue() ?? false,
    close() {
      closed = true;
      held?.source.close();
    },
  };
}
