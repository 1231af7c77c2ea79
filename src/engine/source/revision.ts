import { ConditionType } from '../../state/conditions.ts';
import type { Application } from '../../model/application.ts';
import type { Source } from '../../model/source.ts';
import type { RepositoryAccess } from '../../workspace/types.ts';
import type { StepContext } from '../context.ts';
import { type Policy, readAccess, readPolicy, repositoryRefusal } from '../project/policy.ts';
import { orFinal, final } from '../failures.ts';
import { deploySpecOf, requestedRevisions, type Handle } from '../handles.ts';

export const TARGET_STATE_FAILED = 'Failed to load target state';

/**
 * Returns the repository credentials and the app's policy. Fails if the project forbids any of the sources.
 */
export async function permittedAccess(
  context: StepContext,
  app: Application,
  sources: readonly Source[],
): Promise<Policy & { readonly access: RepositoryAccess }> {
  const [policy, access] = await Promise.all([
    readPolicy(context, app, 'recent'),
    readAccess(context, app.spec.project),
  ]);
  for (const { repoURL } of sources) {
    const refusal = repositoryRefusal(policy.project, access, repoURL);
    if (refusal !== undefined) throw final(ConditionType.invalidSpec, refusal);
  }
  return { ...policy, access };
}

/** Resolves each source to its current commit, chart version or digest. */
export async function revisionsNow(
  context: StepContext,
  app: Application,
  sources: readonly Source[],
  requested: readonly string[] = [],
): Promise<readonly string[]> {
  const { access } = await permittedAccess(context, app, sources);
  const resolve = (source: Source, index: number): Promise<string> =>
    context.renderer.resolveRevision(
      { ...source, targetRevision: requested[index] || source.targetRevision },
      access,
      context.scope.signal,
    );
  return orFinal(context, ConditionType.comparison, TARGET_STATE_FAILED, () =>
    Promise.all(sources.map(resolve)),
  );
}

export async function resolveRevision(
  context: StepContext,
  { handle }: { readonly handle: Handle },
): Promise<readonly string[]> {
  const { app, sources } = await deploySpecOf(context, handle);
  return revisionsNow(context, app, sources, requestedRevisions(app, handle));
}
