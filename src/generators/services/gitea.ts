import { z } from 'zod';
import type { pullRequestProviders, scmProviders } from '../../model/applicationset-providers.ts';
import type { Context } from '../context.ts';
import { readToken } from '../references.ts';
import { bodyOf, unlessMissing } from './answers.ts';
import {
  type Branch,
  checkAllowed,
  hasLabels,
  type HostedRepository,
  type Organization,
  type PullRequest,
} from './hosting.ts';
import { type ServiceOptions, withService } from './http.ts';
import { listAll, nextPageOf, type Paging } from './paging.ts';

type PullConfig = NonNullable<z.infer<typeof pullRequestProviders.gitea>>;
type OrganizationConfig = NonNullable<z.infer<typeof scmProviders.gitea>>;

/** A server may lower `limit`, and some lists have no `Link` header, so a short page does not mark the end. */
const PAGING: Paging = {
  first: { limit: '50', page: '1' },
  read(answer, item, before) {
    const items = bodyOf(answer, z.array(item));
    const total = Number(answer.header('x-total-count') ?? Infinity);
    const hasMore =
      nextPageOf(answer) !== undefined || (items.length > 0 && before.items + items.length < total);
    return { items, next: hasMore ? { page: String(before.pages + 2) } : undefined };
  },
};

const label = z.object({ name: z.string() }).transform(({ name }) => name);
const pull = z
  .object({
    number: z.int(),
    title: z.string(),
    head: z.object({ ref: z.string(), sha: z.string() }),
    base: z.object({ ref: z.string() }),
    user: z.object({ login: z.string() }).nullable(),
    labels: z.array(label).nullish(),
  })
  .transform(({ number, title, head, base, user, labels }): PullRequest => ({
    number,
    title,
    branch: head.ref,
    targetBranch: base.ref,
    sha: head.sha,
    author: user?.login ?? '',
    labels: labels ?? [],
  }));
const repository = z.object({
  id: z.int(),
  name: z.string(),
  ssh_url: z.string(),
  html_url: z.string(),
  default_branch: z.string(),
  empty: z.boolean().optional(),
  archived: z.boolean().optional(),
});
const branch = z
  .object({ name: z.string(), commit: z.object({ id: z.string() }) })
  .transform(({ name, commit }): Branch => ({ name, sha: commit.id }));

async function logIn(context: Context, config: PullConfig | OrganizationConfig): Promise<ServiceOptions> {
  const { api, tokenRef, insecure } = config;
  checkAllowed(api, context);
  const token = await readToken(context, tokenRef, 'GITEA_TOKEN');
  const base = api.replace(/(?:\/api\/v1)?\/?$/, '/api/v1');
  return { base, headers: { authorization: token && `token ${token}` }, insecure };
}

export async function listGiteaPulls(config: PullConfig, context: Context): Promise<PullRequest[]> {
  const call = {
    segments: ['repos', config.owner, config.repo, 'pulls'],
    query: { state: 'open', sort: 'oldest' },
  };
  const pulls = await withService(context, await logIn(context, config), (service) =>
    listAll(service, call, pull, ({ number }) => number, PAGING),
  );
  return pulls.filter(hasLabels(config.labels));
}

export async function withGiteaOrganization<T>(
  config: OrganizationConfig,
  context: Context,
  use: (organization: Organization) => Promise<T>,
): Promise<T> {
  const { owner, allBranches, excludeArchivedRepos } = config;
  return withService(context, await logIn(context, config), (service) =>
    use({
      async repositories() {
        const all = await listAll(
          service,
          { segments: ['orgs', owner, 'repos'] },
          repository,
          ({ id }) => id,
          PAGING,
        );
        const found: HostedRepository[] = [];
        for (const { id, name, ssh_url, html_url, default_branch, empty, archived } of all) {
          if (empty || (archived && excludeArchivedRepos)) continue;
          // As in Argo CD, the labels are the repository's issue labels, and the HTTPS URL is that of its web page.
          const labels = await listAll(
            service,
            { segments: ['repos', owner, name, 'labels'] },
            label,
            String,
            PAGING,
          );
          const urls = { ssh: ssh_url, https: html_url };
          found.push({ id, organization: owner, name, urls, defaultBranch: default_branch, labels });
        }
        return found;
      },
      async branches({ name, defaultBranch }) {
        const segments = ['repos', owner, name, 'branches'];
        if (allBranches) return listAll(service, { segments }, branch, (each) => each.name, PAGING);
        return [bodyOf(await service({ segments: [...segments, defaultBranch] }), branch)];
      },
      async hasPath({ name }, { sha }, path) {
        const segments = ['repos', owner, name, 'contents', ...path.split('/').filter(Boolean)];
        return (await unlessMissing(service({ segments, query: { ref: sha } }))) !== undefined;
      },
    }),
  );
}
