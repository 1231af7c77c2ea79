import type { Application } from '../../../model/application.ts';
import { Annotation } from '../../../model/names.ts';
import { annotationList, type NamespacedName, type ObjectMeta } from '../../../model/object.ts';
import { hasOperation, revisionsOf, statusMatchesSpec } from '../../../model/target.ts';

/** The apps that `tiphys.io/depends-on` names: `name`, or `namespace/name`. */
export function dependenciesOf(app: { readonly metadata: ObjectMeta }): NamespacedName[] {
  return annotationList(app, Annotation.dependsOn).map((entry) => {
    const slash = entry.indexOf('/');
    return slash < 0
      ? { namespace: app.metadata.namespace ?? '', name: entry }
      : { namespace: entry.slice(0, slash), name: entry.slice(slash + 1) };
  });
}

/** Returns a path from `start` back to `start`, with both ends included, if there is one. */
export function findCycle(start: string, next: (node: string) => readonly string[]): string[] | undefined {
  const cameFrom = new Map<string, string>();
  const queue = [start];
  for (const node of queue) {
    for (const successor of next(node)) {
      if (cameFrom.has(successor)) continue;
      cameFrom.set(successor, node);
      queue.push(successor);
    }
    if (!cameFrom.has(start)) continue;
    const path = [start];
    do path.unshift(cameFrom.get(path[0] ?? start) ?? start);
    while (path[0] !== start);
    return path;
  }
  return undefined;
}

export const NOT_REFRESHED = 'has not compared its newest revision yet';

/** Returns why an app is not yet Synced and Healthy at these revisions, or undefined if it is. */
export function whyNotReady(app: Application, revisions?: readonly string[]): string | undefined {
  if (app.metadata.deletionTimestamp !== undefined) return 'is being deleted';
  if (hasOperation(app)) return 'is syncing';
  if (!statusMatchesSpec(app)) return 'has not compared its newest spec yet';
  const { sync, health } = app.status ?? {};
  if (sync?.status !== 'Synced') return `is ${sync?.status ?? 'Unknown'}`;
  if (health?.status !== 'Healthy') return `is ${health?.status ?? 'Unknown'}`;
  if (revisions !== undefined && revisionsOf(sync).join() !== revisions.join()) return NOT_REFRESHED;
  return undefined;
}
