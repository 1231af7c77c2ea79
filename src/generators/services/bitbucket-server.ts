import { z } from 'zod';
import type { pullRequestProviders, scmProviders } from '../../model/applicationset-providers.ts';
import type { Context } from '../context.ts';
import { readAuthority, readLogin } from '../references.ts';
import { bodyOf, unlessMissing } from './answers.ts';
import { cloneLinks } from './bitbucket-cloud.ts';
import { checkAllowed, type HostedRepository, type Organization, type PullRequest } from './hosting.ts';
import { type ServiceOptions, withService } from './http.ts';
import { listAll, type Paging } from './paging.ts';

type PullConfig = NonNullable<z.infer<typeof pullRequestProviders.bitbucketServer>>;
type ProjectConfig = NonNullable<z.infer<typeof scmProviders.bitbucketServer>>;

const NO_CONTENT = 204;

/** The next page need not start where this one ends, so always use `nextPageStart`. */
const PAGING: Paging = {
  first: { limit: '100' },
  read(answer, item) {
    const page = bodyOf(
      answer,
      z.object({ values: z.array(item), isLastPage: z.boolean(), nextPageStart: z.int().nullish() }),
    );
    if (page.isLastPage) return { items: page.values };
    if (typeof page.nextPageStart === 'number')
      return { items: page.values, next: { start: String(page.nextPageStart) } };
    throw new Error(`${answer.place} has a next page, and does not say where it starts`);
  },
};

const branch = z
  .object({ displayId: z.string(), latestCommit: z.string(), isDefault: z.boolean().optional() })
  .transform(({ displayId, latestCommit, isDefault }) => ({ name: displayId, sha: latestCommit, isDefault }));
const pull = z
  .object({
    id: z.int(),
    title: z.string(),
    fromRef: branch,
    toRef: z.object({ displayId: z.string() }),
    author: z.object({ user: z.object({ name: z.string() }) }).nullish(),
  })
  .transform(({ id, title, fromRef, toRef, author }): PullRequest => ({
    number: id,
    title,
    branch: fromRef.name,
    targetBranch: toRef.displayId,
    sha: fromRef.sha,
    author: author?.user.name ?? '',
    labels: [],
  }));
const repository = z.object({
  id: z.int(),
  slug: z.string(),
  name: z.string(),
  project: z.object({ key: z.string() }),
  links: cloneLinks,
});

async function logIn(context: Context, config: PullConfig | ProjectConfig): Promise<ServiceOptions> {
  checkAllowed(config.api, context);
  return {
    base: config.api.replace(/(?:\/rest)?\/?$/, '/rest/api/1.0'),
    headers: { authorization: await readLogin(context, config) },
    ca: await readAuthority(context, config.caRef),
    insecure: config.insecure,
  };
}

export async function listBitbucketServerPulls(config: PullConfig, context: Context): Promise<PullRequest[]> {
  const segments = ['projects', config.project, 'repos', config.repo, 'pull-requests'];
  return withService(context, await logIn(context, config), (service) =>
    listAll(
      service,
      { segments, query: { state: 'OPEN', order: 'OLDEST' } },
      pull,
      ({ number }) => number,
      PAGING,
    ),
  );
}

export async function withBitbucketServerProject<T>(
  config: ProjectConfig,
  context: Context,
  use: (project: Organization) => Promise<T>,
): Promise<T> {
  const repositories = ['projects', config.project, 'repos'];
  // Templates get the repository's name, as in Argo CD, but API URLs need its slug.
  const slugs = new Map<HostedRepository['id'], string>();
  const within = ({ id }: HostedRepository, ...rest: string[]): string[] => [
    ...repositories,
    slugs.get(id) ?? '',
    ...rest,
  ];
  return withService(context, await logIn(context, config), (service) =>
    use({
      async repositories() {
        const all = await listAll(service, { segments: repositories }, repository, ({ id }) => id, PAGING);
        for (const { id, slug } of all) slugs.set(id, slug);
        return all.map(({ id, name, project, links }) => ({
          id,
          organization: project.key,
          name,
          urls: links,
          defaultBranch: 'HEAD',
          labels: [],
        }));
      },
      async branches(found) {
        const segments = within(found, 'branches');
        const answer = config.allBranches
          ? undefined
          : await unlessMissing(service({ segments: [...segments, 'default'] }));
        if (answer !== undefined && answer.status !== NO_CONTENT) return [bodyOf(answer, branch)];
        // The default-branch endpoint is deprecated, so only the list of branches proves that there is no default.
        const all = await listAll(
          service,
          { segments, query: { orderBy: 'ALPHABETICAL' } },
          branch,
          ({ name }) => name,
          PAGING,
        );
        const defaults = all.filter(({ isDefault }) => isDefault);
        return config.allBranches && defaults.length > 0 ? all : defaults;
      },
      async hasPath(found, { sha }, path) {
        const segments = within(found, 'browse', ...path.split('/').filter(Boolean));
        return (await unlessMissing(service({ segments, query: { at: sha, type: 'true' } }))) !== undefined;
      },
    }),
  );
}
