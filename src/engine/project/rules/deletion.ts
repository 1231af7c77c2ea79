import type { Application } from '../../../model/application.ts';
import { Finalizer, projectNameOf } from '../../../model/names.ts';
import type { ObjectMeta } from '../../../model/object.ts';
import type { Project } from '../../../model/project.ts';
import { appNamespaceRefusal } from './permissions.ts';

/** Whether a project is being deleted and still has the finalizer that waits for its apps. */
export function awaitsRelease({ metadata }: { readonly metadata: ObjectMeta }): boolean {
  return (
    metadata.deletionTimestamp !== undefined && metadata.finalizers?.includes(Finalizer.resources) === true
  );
}

/** The apps that use a project. An app in a namespace that the project does not allow cannot block its deletion. */
export function appsUsing<App extends Pick<Application, 'metadata' | 'spec'>>(
  project: Project,
  apps: Iterable<App>,
): App[] {
  return [...apps].filter(
    ({ spec, metadata }) =>
      projectNameOf(spec) === project.metadata.name &&
      appNamespaceRefusal(project, metadata.namespace ?? '', project.metadata.namespace ?? '') === undefined,
  );
}
