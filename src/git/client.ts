import { openRepository, type Repository } from '../workspace/access/credentials.ts';
import { Job } from '../workspace/job.ts';
import { runWithRetries } from '../workspace/retries.ts';
import type { RepositoryRequest } from '../workspace/types.ts';
import type { Workspace } from '../workspace/workspace.ts';
import type { GitClient } from './types.ts';

/** Each query's code is loaded on first use, which keeps the CLI's start short. */
export function createGitClient(workspace: Workspace): GitClient {
  const inRepository = <T>(
    request: RepositoryRequest,
    work: (job: Job, repository: Repository) => Promise<T>,
  ): Promise<T> =>
    runWithRetries(
      () => new Job(workspace, request),
      async (job) => work(job, openRepository(request.repoURL, request.access)),
    );
  return {
    changedFiles: (request) =>
      inRepository(request, async (job, repository) => {
        const { changedPaths } = await import('./changes.ts');
        return changedPaths(job, repository, request.from, request.to);
      }),
    summarizeCommit: (request) =>
      inRepository(request, async (job, repository) => {
        const { summarizeCommit } = await import('./commit.ts');
        return summarizeCommit(job, repository, request.commit);
      }),
    listCommits: (request) =>
      inRepository(request, async (job, repository) => {
        const { listCommits } = await import('./history.ts');
        return listCommits(job, repository, request);
      }),
    descendsFrom: ({ commit, ancestor, ...request }) =>
      inRepository(request, async (job, repository) => {
        const { descendsFrom } = await import('./history.ts');
        return descendsFrom(job, repository, commit, ancestor);
      }),
    verifySignature: (request) =>
      inRepository(request, async (job, repository) => {
        const { requireSignature } = await import('./signature.ts');
        await requireSignature(job, repository, request);
      }),
  };
}
