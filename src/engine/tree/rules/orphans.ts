import { matchGlob } from '../../../formats/glob.ts';
import type { Application } from '../../../model/application.ts';
import { keyText, type ResourceKey } from '../../../model/object.ts';
import type { Project } from '../../../model/project.ts';
import { ConditionType, type Problem } from '../../../state/conditions.ts';

/** Resources that Kubernetes creates by itself. */
const BUILT_IN =
  /^\/(?:ServiceAccount\/[^/]+\/default|ConfigMap\/[^/]+\/kube-root-ca\.crt|Service\/default\/kubernetes)$/;

/** In the ignore list, an empty kind or name matches every one, and an empty group is the core group. */
export function isIgnoredOrphan(project: Project, key: ResourceKey): boolean {
  return (
    BUILT_IN.test(keyText(key)) ||
    (project.spec.orphanedResources?.ignore ?? []).some(
      ({ group = '', kind, name }) =>
        matchGlob(group, key.group) &&
        matchGlob(kind || '*', key.kind) &&
        (!name || matchGlob(name, key.name)),
    )
  );
}

export function orphanWarning(count: number): Problem[] {
  const message = `Application has ${count} orphaned resources`;
  return count > 0 ? [{ type: ConditionType.orphanedResources, message }] : [];
}

export function standingOrphanWarning(app: Application): Problem[] {
  return (app.status?.conditions ?? [])
    .filter(({ type }) => type === ConditionType.orphanedResources)
    .map(({ type, message }) => ({ type, message }));
}

/** The key with which a wake reports that a resource was created or deleted in the app's namespace. */
export function namespaceChange(app: Application): string {
  return keyText({ kind: 'Namespace', name: app.spec.destination.namespace });
}
