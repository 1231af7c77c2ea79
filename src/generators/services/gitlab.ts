import { z } from 'zod';
import type { pullRequestProviders, scmProviders } from '../../model/applicationset-providers.ts';
import type { Context } from '../context.ts';
import { readAuthority, readToken } from '../references.ts';
import { bodyOf, unlessMissing } from './answers.ts';
import { type Branch, checkAllowed, type Organization, type PullRequest } from './hosting.ts';
import { type ServiceOptions, withService } from './http.ts';
import { listAll } from './paging.ts';

type PullConfig = NonNullable<z.infer<typeof pullRequestProviders.gitlab>>;
type GroupConfig = NonNullable<z.infer<typeof scmProviders.gitlab>>;

const OLDEST_FIRST = { order_by: 'created_at', sort: 'asc' };
const names = z.array(z.string()).nullish();
const mergeRequest = z.object({
  iid: z.int(),
  title: z.string(),
  source_branch: z.string(),
  target_branch: z.string(),
  sha: z.string().nullable(),
  author: z.object({ username: z.string() }).nullable(),
  labels: names,
});
const project = z.object({
  id: z.int(),
  path: z.string(),
  namespace: z.object({ full_path: z.string() }),
  ssh_url_to_repo: z.string(),
  http_url_to_repo: z.string(),
  default_branch: z.string().nullish(),
  topics: names,
  tag_list: names,
});
const branch = z
  .object({ name: z.string(), commit: z.object({ id: z.string() }) })
  .transform(({ name, commit }): Branch => ({ name, sha: commit.id }));

async function logIn(
  context: Context,
  { api, tokenRef, caRef, insecure }: PullConfig | GroupConfig,
): Promise<ServiceOptions> {
  checkAllowed(api, context);
  return {
    base: (api || 'https://gitlab.com').replace(/(?:\/api\/v4)?\/?$/, '/api/v4'),
    headers: { 'private-token': await readToken(context, tokenRef, 'GITLAB_TOKEN') },
    ca: await readAuthority(context, caRef),
    insecure,
  };
}

export async function listGitLabPulls(config: PullConfig, context: Context): Promise<PullRequest[]> {
  const query = { ...OLDEST_FIRST, labels: config.labels?.join(','), state: config.pullRequestState };
  const call = { segments: ['projects', config.project, 'merge_requests'], query };
  const found = await withService(context, await logIn(context, config), (service) =>
    listAll(service, call, mergeRequest, ({ iid }) => iid),
  );
  return found.map((request) => ({
    number: request.iid,
    title: request.title,
    branch: request.source_branch,
    targetBranch: request.target_branch,
    sha: request.sha ?? '',
    author: request.author?.username ?? '',
    labels: request.labels ?? [],
  }));
}

export async function withGitLabGroup<T>(
  config: GroupConfig,
  context: Context,
  use: (group: Organization) => Promise<T>,
): Promise<T> {
  const { group, topic, allBranches, includeSubgroups = false, includeSharedProjects = true } = config;
  const inRepository = (id: number | string, ...rest: string[]): string[] => [
    'projects',
    String(id),
    'repository',
    ...rest,
  ];
  return withService(context, await logIn(context, config), (service) =>
    use({
      async repositories() {
        const query = {
          ...OLDEST_FIRST,
          topic,
          // Without this parameter GitLab lists all projects, and with `true` only the archived ones.
          archived: config.includeArchivedRepos === false ? 'false' : undefined,
          include_subgroups: String(includeSubgroups),
          with_shared: String(includeSharedProjects),
        };
        const projects = await listAll(
          service,
          { segments: ['groups', group, 'projects'], query },
          project,
          ({ id }) => id,
        );
        return projects.map((found) => ({
          id: found.id,
          organization: found.namespace.full_path,
          name: found.path,
          urls: { ssh: found.ssh_url_to_repo, https: found.http_url_to_repo },
          defaultBranch: found.default_branch ?? '',
          labels: (found.topics?.length ? found.topics : found.tag_list) ?? [],
        }));
      },
      async branches({ id, defaultBranch }) {
        const segments = inRepository(id, 'branches');
        if (allBranches)
          return (await unlessMissing(listAll(service, { segments }, branch, ({ name }) => name))) ?? [];
        const answer = await unlessMissing(service({ segments: [...segments, defaultBranch] }));
        return answer === undefined ? [] : [bodyOf(answer, branch)];
      },
      async hasPath({ id }, { name: ref }, path) {
        if (await unlessMissing(service({ segments: inRepository(id, 'files', path), query: { ref } })))
          return true;
        const tree = await unlessMissing(
          service({ segments: inRepository(id, 'tree'), query: { ref, path } }),
        );
        // Before 17.7, GitLab returns an empty list instead of a 404 for a missing directory.
        return tree !== undefined && bodyOf(tree, z.array(z.unknown())).length > 0;
      },
    }),
  );
}
