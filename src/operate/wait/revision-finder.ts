import type { StepContext } from '../../engine/context.ts';
import { permittedAccess } from '../../engine/source/revision.ts';
import { InputError, messageOf } from '../../messages/errors.ts';
import type { Application } from '../../model/application.ts';
import { sourcesOf } from '../../model/target.ts';
import { isCommit } from '../../formats/revisions.ts';
import type { RepositoryRequest } from '../../workspace/types.ts';

/** Whether `wanted` is one of these revisions, or a prefix of one with at least seven hex digits. */
export function hasRevision(revisions: readonly string[], wanted: string): boolean {
  const digits = /^[0-9a-f]{7,}$/i.test(wanted) ? wanted.toLowerCase() : undefined;
  return revisions.some(
    (revision) => revision === wanted || (digits !== undefined && revision.startsWith(digits)),
  );
}

export interface FoundRevision {
  /** The repositories that have the revision, and the commit that it resolves to in each. */
  readonly places: readonly (RepositoryRequest & { readonly commit: string })[];
  /**
   * The error, if a repository cannot be read from this machine. Only the exact revision is then recognised, and
   * none of its descendants.
   */
  readonly unreachable: string | undefined;
  /** Whether one of these revisions is the wanted one or a descendant of it. */
  isIn(revisions: readonly string[]): Promise<boolean>;
}

/**
 * Looks up a user-supplied revision in the repositories of these apps. Throws if it is certain that none has it.
 */
export async function findRevision(
  context: StepContext,
  apps: readonly Application[],
  wanted: string,
  signal: AbortSignal,
): Promise<FoundRevision> {
  if (wanted.trim() === '') throw new InputError('--revision is empty');
  const { renderer } = context;
  const sources = new Map(
    apps.flatMap((app) => sourcesOf(app.spec).map((source) => [source.repoURL, { app, source }] as const)),
  );
  const inGit = [...sources.values()].filter(
    ({ source }) => !source.chart && !source.repoURL.startsWith('oci://'),
  );
  const places: FoundRevision['places'][number][] = [];
  let unreachable: string | undefined;
  for (const { app, source } of inGit) {
    const { access } = await permittedAccess(context, app, [source]);
    const request = { repoURL: source.repoURL, access, signal };
    try {
      const commit = await renderer.resolveRevision({ ...source, targetRevision: wanted }, access, signal);
      await renderer.summarizeCommit({ ...request, commit });
      places.push({ ...request, commit });
    } catch {
      await renderer
        .resolveRevision({ ...source, targetRevision: 'HEAD' }, access, signal)
        .catch((error: unknown) => {
          signal.throwIfAborted();
          unreachable = messageOf(error);
        });
    }
  }
  if (places.length === 0 && unreachable === undefined && inGit.length > 0 && inGit.length === sources.size)
    throw new InputError(`the repository has no commit ${wanted}: has it been pushed?`);

  const answers = new Map<string, boolean>();
  async function descends(revision: string): Promise<boolean> {
    for (const { commit: ancestor, ...request } of isCommit(revision) ? places : []) {
      const isLater = await renderer
        .descendsFrom({ ...request, commit: revision, ancestor })
        .catch((error: unknown) => {
          // The revision belongs to another repository.
          if (error instanceof InputError) return false;
          throw error;
        });
      if (isLater) return true;
    }
    return false;
  }
  async function isIn(revisions: readonly string[]): Promise<boolean> {
    if (hasRevision(revisions, wanted)) return true;
    for (const revision of revisions) {
      answers.set(revision, answers.get(revision) ?? (await descends(revision)));
      if (answers.get(revision)) return true;
    }
    return false;
  }
  return { places, unreachable, isIn };
}
