import type { Application } from '../../../model/application.ts';
import { keyText, type ResourceKey } from '../../../model/object.ts';
import { revisionsOf, sourcesOf, statusMatchesSpec } from '../../../model/target.ts';
import { keyOfEntry } from '../../refresh/rules/findings.ts';
import { isNamespace } from './kinds.ts';
import { repositoryOf } from './successors.ts';

/**
 * The area in which to look for apps that may want an object: the object's namespace, a Namespace's own name, or the
 * key of any other cluster-scoped object.
 */
export function areaOf(key: ResourceKey): string {
  return isNamespace(key) ? key.name : key.namespace || keyText(key);
}

/** Whether an app's destination is this area, or its status lists a resource there. */
export function deploysInto({ spec, status }: Application, area: string): boolean {
  return (
    spec.destination.namespace === area ||
    (status?.resources ?? []).some((entry) => areaOf(keyOfEntry(entry)) === area)
  );
}

export function sharesRepository(a: Application, b: Application): boolean {
  const repositories = sourcesOf(a.spec).map(repositoryOf);
  return sourcesOf(b.spec).some((source) => repositories.includes(repositoryOf(source)));
}

/**
 * Whether `other` may have just been given one of `app`'s objects: it has never been compared, it has the same
 * destination namespace, or it shares a repository with `app`.
 */
export function mayInherit(other: Application, app: Application): boolean {
  return (
    (other.status?.sync === undefined && other.metadata.namespace === app.metadata.namespace) ||
    other.spec.destination.namespace === app.spec.destination.namespace ||
    sharesRepository(other, app)
  );
}

/**
 * Whether `other`, which cannot be rendered, should make the deletion of `app`'s data wait for a confirmation. An
 * unrelated team's broken app must not do so (G9). `isNear` means that `other` deploys to the data's namespace.
 */
export function blocksIfUnreadable(other: Application, app: Application, isNear: boolean): boolean {
  const { sync, resources = [] } = other.status ?? {};
  if (isNear) return other.metadata.namespace === app.metadata.namespace || resources.length > 0;
  return sync !== undefined && sync.status !== 'Unknown' && sharesRepository(other, app);
}

/** Whether an app's status comes from a successful comparison of its current spec at these revisions. */
export function isComparedAt(app: Application, revisions: readonly string[]): boolean {
  const sync = app.status?.sync;
  return (
    sync?.status !== 'Unknown' && revisionsOf(sync).join() === revisions.join() && statusMatchesSpec(app)
  );
}

/**
 * The resources that an app wanted at its last comparison. An entry with the status Unknown is one that the project
 * forbids, and is left out, unless the whole comparison failed.
 */
export function listedAsWanted({ status }: Application): ResourceKey[] {
  const isFailing = status?.sync?.status === 'Unknown';
  return (status?.resources ?? [])
    .filter((entry) => !entry.requiresPruning && !entry.hook && (isFailing || entry.status !== 'Unknown'))
    .map(keyOfEntry);
}
