import { z } from 'zod';
import type { pullRequestProviders, scmProviders } from '../../model/applicationset-providers.ts';
import type { Context } from '../context.ts';
import { type Login, readLogin } from '../references.ts';
import { bodyOf, unlessMissing } from './answers.ts';
import { type Branch, checkAllowed, type Organization, type PullRequest } from './hosting.ts';
import { type ServiceOptions, withService } from './http.ts';
import { listAll, type Paging } from './paging.ts';

type PullConfig = NonNullable<z.infer<typeof pullRequestProviders.bitbucket>>;
type WorkspaceConfig = NonNullable<z.infer<typeof scmProviders.bitbucket>>;

/** The `next` link is opaque, so its whole query is used. The pull request API rejects a `pagelen` above 50. */
const PAGING: Paging = {
  first: { pagelen: '50' },
  read(answer, item) {
    const { values, next } = bodyOf(answer, z.object({ values: z.array(item), next: z.url().nullish() }));
    return { items: values, next: next ? Object.fromEntries(new URL(next).searchParams) : undefined };
  },
};

const named = z.object({ name: z.string() });
const pull = z
  .object({
    id: z.int(),
    title: z.string(),
    source: z.object({ branch: named, commit: z.object({ hash: z.string() }).nullish() }),
    destination: z.object({ branch: named }),
    author: z.object({ nickname: z.string().optional() }).nullish(),
  })
  .transform(({ id, title, source, destination, author }): PullRequest => ({
    number: id,
    title,
    branch: source.branch.name,
    targetBranch: destination.branch.name,
    sha: source.commit?.hash ?? '',
    author: author?.nickname ?? '',
    labels: [],
  }));
/** Bitbucket Cloud and Server both list clone URLs by protocol. Server names its HTTPS URL `http`. */
export const cloneLinks = z
  .object({ clone: z.array(z.object({ name: z.string(), href: z.string() })) })
  .transform(({ clone }) => ({
    ssh: clone.find(({ name }) => name === 'ssh')?.href ?? '',
    https: clone.find(({ name }) => name.startsWith('http'))?.href ?? '',
  }));
const repository = z.object({
  uuid: z.string(),
  slug: z.string(),
  mainbranch: named.nullish(),
  links: cloneLinks,
});
const branch = z
  .object({ name: z.string(), target: z.object({ hash: z.string() }) })
  .transform(({ name, target }): Branch => ({ name, sha: target.hash }));

async function logIn(context: Context, login: Login, api?: string): Promise<ServiceOptions> {
  checkAllowed(api, context);
  const base = api || process.env['BITBUCKET_API_BASE_URL'] || 'https://api.bitbucket.org/2.0';
  return { base, headers: { authorization: await readLogin(context, login) } };
}

export async function listBitbucketPulls(config: PullConfig, context: Context): Promise<PullRequest[]> {
  const segments = ['repositories', config.owner, config.repo, 'pullrequests'];
  return withService(context, await logIn(context, config, config.api), (service) =>
    listAll(
      service,
      { segments, query: { state: 'OPEN', sort: 'created_on' } },
      pull,
      ({ number }) => number,
      PAGING,
    ),
  );
}

export async function withBitbucketWorkspace<T>(
  { owner, user, appPasswordRef, allBranches }: WorkspaceConfig,
  context: Context,
  use: (workspace: Organization) => Promise<T>,
): Promise<T> {
  const login = { basicAuth: { username: user, passwordRef: appPasswordRef } };
  return withService(context, await logIn(context, login), (service) =>
    use({
      async repositories() {
        const call = { segments: ['repositories', owner], query: { role: 'member', sort: 'created_on' } };
        const all = await listAll(service, call, repository, ({ uuid }) => uuid, PAGING);
        return all.map(({ uuid, slug, mainbranch, links }) => ({
          id: uuid,
          organization: owner,
          name: slug,
          urls: links,
          defaultBranch: mainbranch?.name ?? '',
          labels: [],
        }));
      },
      async branches({ name, defaultBranch }) {
        const segments = ['repositories', owner, name, 'refs', 'branches'];
        if (allBranches) return listAll(service, { segments }, branch, (each) => each.name, PAGING);
        const answer = await unlessMissing(service({ segments: [...segments, defaultBranch] }));
        return answer === undefined ? [] : [bodyOf(answer, branch)];
      },
      async hasPath({ name }, { sha }, path) {
        const segments = ['repositories', owner, name, 'src', sha, ...path.split('/').filter(Boolean)];
        return (await unlessMissing(service({ segments, query: { format: 'meta' } }))) !== undefined;
      },
    }),
  );
}
