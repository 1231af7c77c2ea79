import { Annotation } from '../../model/names.ts';
import { keyText, type NamespacedName, type ResourceKey } from '../../model/object.ts';
import type { Project } from '../../model/project.ts';
import { appOfInstance, ownerOf } from '../../model/tracking.ts';
import { findApp } from '../../state/applications.ts';
import type { Problem } from '../../state/conditions.ts';
import type { StepContext } from '../context.ts';
import { eachOf } from '../destination/live.ts';
import type { AppDestination } from '../destination/open.ts';
import { appTreeOptions } from './app-options.ts';
import { allCollections, readResourceTree, unlessRefused } from './read.ts';
import type { ResourceNode } from './rules/node.ts';
import { isIgnoredOrphan, namespaceChange, orphanWarning, standingOrphanWarning } from './rules/orphans.ts';
import { parentFinder } from './rules/ownership.ts';
import { directSource, searchingOnce, type TreeSource } from './source.ts';

export interface OrphanSearch {
  readonly project: Project;
  /** The app's own resources. */
  readonly managed: readonly Partial<ResourceKey>[];
  readonly source: TreeSource;
  readonly isApp: (name: NamespacedName) => boolean | Promise<boolean>;
}

/** The resources in an app's destination namespace that belong to no app, with their descendants. */
export async function readOrphans(
  context: StepContext,
  dest: AppDestination,
  { project, managed, source, isApp }: OrphanSearch,
): Promise<readonly ResourceNode[]> {
  const { namespace } = dest.app.spec.destination;
  if (project.spec.orphanedResources === undefined || !namespace) return [];
  const options = appTreeOptions(dest, project, source);
  const collections = (await allCollections(dest.client, [namespace])).filter(
    (kind) => !options.excludes(kind),
  );
  const summaries = (await eachOf(collections, (it) => unlessRefused(source.summaries(it, false)))).flat();
  const statefulSets = summaries.filter(({ group, kind }) => group === 'apps' && kind === 'StatefulSet');
  const claimants = statefulSets[0] ? await unlessRefused(source.members(statefulSets[0], statefulSets)) : [];
  const claimantsOf = parentFinder(claimants.map(({ node, claimPrefixes }) => ({ ...node, claimPrefixes })));

  const managedKeys = new Set(managed.map(keyText));
  const candidates = summaries
    .filter((it) => it.owners.length === 0 && claimantsOf(it).length === 0)
    .filter((it) => !managedKeys.has(keyText(it)) && !isIgnoredOrphan(project, it))
    .map((summary) => ({ summary, owner: summary.marks && ownerOf(summary.marks, dest.settings.tracking) }));
  // A resource that is tracked by an app that no longer exists is an orphan too.
  const owners = [...new Set(candidates.flatMap(({ owner }) => owner || []))];
  const exists = await eachOf(owners, async (owner) => isApp(appOfInstance(owner, context.namespace)));
  const living = new Set(owners.filter((_, index) => exists[index]));
  const roots = candidates.filter(({ owner }) => !living.has(owner ?? '')).map(({ summary }) => summary);
  const { nodes } = await readResourceTree(dest.client, roots, options);
  return nodes
    .filter(({ uid }) => uid !== undefined)
    .toSorted((a, b) => keyText(a).localeCompare(keyText(b)));
}

/**
 * A cheap source for counting orphans. It reads only metadata, except for StatefulSets, whose specs name their
 * claims.
 */
export function countingSource({ client }: Pick<AppDestination, 'client'>): TreeSource {
  const source = searchingOnce(directSource(client, { healthOf: () => undefined }));
  return {
    ...source,
    async members(collection, keys) {
      if (collection.kind === 'StatefulSet') return source.members(collection, keys);
      const wanted = new Set(keys.map(keyText));
      const summaries = await source.summaries(collection, false);
      return summaries.filter((it) => wanted.has(keyText(it))).map((summary) => ({ summary, node: summary }));
    },
  };
}

/**
 * The orphaned-resources warning, if the project enables it. A search costs one request per kind, so it runs only if
 * a person requested the refresh or the worker saw the namespace change. Otherwise the existing warning is kept.
 */
export async function orphanProblems(
  context: StepContext,
  dest: AppDestination,
  {
    project,
    managed,
    changed,
  }: { project: Project; managed: readonly Partial<ResourceKey>[]; changed?: readonly string[] },
): Promise<Problem[]> {
  const { app } = dest;
  if (!project.spec.orphanedResources?.warn) return [];
  const isAsked = ['normal', 'hard'].includes(
    app.metadata.annotations?.[Annotation.refresh]?.split(' ')[0] ?? '',
  );
  if (!isAsked && !changed?.includes(namespaceChange(app))) return standingOrphanWarning(app);
  // A tracking label may hold text that is not a valid app name, so treat a failed lookup as no app.
  const isApp = (name: NamespacedName): Promise<boolean> => findApp(context, name).then(Boolean, () => false);
  return readOrphans(context, dest, { project, managed, isApp, source: countingSource(dest) }).then(
    (orphans) => orphanWarning(orphans.length),
    () => standingOrphanWarning(app),
  );
}
