import { Kind } from '../../kube/kinds.ts';
import { Finalizer } from '../../model/names.ts';
import type { NamespacedName } from '../../model/object.ts';
import { projectSchema } from '../../model/project.ts';
import { someOf } from '../../state/conditions.ts';
import type { StepContext } from '../context.ts';
import { appsUsing, awaitsRelease } from './rules/deletion.ts';

/** Removes Argo CD's finalizer from a deleted project once no Application uses it. Otherwise names some that do. */
export async function releaseProject(
  context: StepContext,
  target: NamespacedName,
): Promise<{ readonly usedBy?: string }> {
  const ref = { ...Kind.project, ...target };
  const object = await context.home.get(ref);
  if (object === undefined || !awaitsRelease(object)) return {};
  const project = projectSchema.parse({ spec: {}, ...object });
  const users = appsUsing(project, await context.configuration.applications.fresh());
  if (users.length > 0) return { usedBy: someOf(users.map(({ metadata }) => metadata.name)) };
  const { resourceVersion, finalizers = [] } = object.metadata;
  const metadata = { resourceVersion, finalizers: finalizers.filter((name) => name !== Finalizer.resources) };
  await context.home.patch(ref, 'merge', { metadata });
  return {};
}
