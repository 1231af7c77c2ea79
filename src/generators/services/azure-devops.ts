import { z } from 'zod';
import type { pullRequestProviders, SecretRef, scmProviders } from '../../model/applicationset-providers.ts';
import type { Context } from '../context.ts';
import { basicLogin, readToken } from '../references.ts';
import { bodyOf, unlessMissing } from './answers.ts';
import { type Branch, checkAllowed, hasLabels, type Organization, type PullRequest } from './hosting.ts';
import { type Service, withService } from './http.ts';
import { listAll, type Paging } from './paging.ts';

type PullConfig = NonNullable<z.infer<typeof pullRequestProviders.azuredevops>>;
type ProjectConfig = NonNullable<z.infer<typeof scmProviders.azureDevOps>>;

/** Supported by Azure DevOps Server 2019 and later. */
const API_VERSION = '5.0';
const PAGE_SIZE = 100;

const valuesOf = <T>(item: z.ZodType<T>): z.ZodType<T[]> =>
  z.object({ value: z.array(item) }).transform(({ value }) => value);

/** Pull requests are paged by offset, and only a short page marks the end. */
const BY_COUNT: Paging = {
  first: { $top: String(PAGE_SIZE) },
  read(answer, item, before) {
    const items = bodyOf(answer, valuesOf(item));
    return {
      items,
      next: items.length < PAGE_SIZE ? undefined : { $skip: String(before.items + items.length) },
    };
  },
};

const BY_TOKEN: Paging = {
  first: {},
  read(answer, item) {
    const continuationToken = answer.header('x-ms-continuationtoken');
    return {
      items: bodyOf(answer, valuesOf(item)),
      next: continuationToken ? { continuationToken } : undefined,
    };
  },
};

const branchName = z.string().transform((ref) => ref.replace(/^refs\/heads\//, ''));
const pull = z
  .object({
    pullRequestId: z.int(),
    title: z.string(),
    sourceRefName: branchName,
    targetRefName: branchName,
    lastMergeSourceCommit: z.object({ commitId: z.string() }).nullish(),
    createdBy: z.object({ uniqueName: z.string().nullish() }).nullish(),
    labels: z.array(z.object({ name: z.string() })).nullish(),
  })
  .transform((found): PullRequest => ({
    number: found.pullRequestId,
    title: found.title,
    branch: found.sourceRefName,
    targetBranch: found.targetRefName,
    sha: found.lastMergeSourceCommit?.commitId ?? '',
    author: found.createdBy?.uniqueName?.split('@')[0] ?? '',
    labels: found.labels?.map(({ name }) => name) ?? [],
  }));
const repository = z.object({
  id: z.string(),
  name: z.string(),
  remoteUrl: z.string(),
  defaultBranch: branchName.nullish(),
  isDisabled: z.boolean().nullish(),
});
const branch = z
  .object({ name: branchName, objectId: z.string() })
  .transform(({ name, objectId }): Branch => ({ name, sha: objectId }));

/** Runs `use` with a client whose paths are relative to the project's repositories. */
async function withRepositories<T>(
  context: Context,
  {
    api,
    organization,
    project,
    tokenRef,
  }: {
    readonly api?: string;
    readonly organization: string;
    readonly project: string;
    readonly tokenRef?: SecretRef;
  },
  use: (service: Service) => Promise<T>,
): Promise<T> {
  checkAllowed(api, context);
  const token = await readToken(context, tokenRef);
  // Without `x-tfs-fedauthredirect`, a bad token gets a sign-in page instead of a 401.
  const headers = { authorization: token && basicLogin('', token), 'x-tfs-fedauthredirect': 'Suppress' };
  return withService(context, { base: api || 'https://dev.azure.com', headers }, (service) =>
    use(({ segments, query }) =>
      service({
        segments: [...organization.split('/'), project, '_apis', 'git', 'repositories', ...segments],
        query: { ...query, 'api-version': API_VERSION },
      }),
    ),
  );
}

export async function listAzurePulls(config: PullConfig, context: Context): Promise<PullRequest[]> {
  const call = { segments: [config.repo, 'pullrequests'], query: { 'searchCriteria.status': 'active' } };
  const pulls = await withRepositories(context, config, (service) =>
    listAll(service, call, pull, ({ number }) => number, BY_COUNT),
  );
  // A pull request that was only just opened has no commit yet.
  return pulls.filter(({ sha }) => sha !== '').filter(hasLabels(config.labels));
}

export function withAzureProject<T>(
  { api, organization, teamProject, accessTokenRef, allBranches }: ProjectConfig,
  context: Context,
  use: (project: Organization) => Promise<T>,
): Promise<T> {
  return withRepositories(
    context,
    { api, organization, project: teamProject, tokenRef: accessTokenRef },
    (service) =>
      use({
        async repositories() {
          const all = await listAll(service, { segments: [] }, repository, ({ id }) => id, BY_TOKEN);
          return all.map(({ id, name, remoteUrl, defaultBranch, isDisabled }) => ({
            id,
            organization,
            name,
            // Argo CD uses this URL regardless of `cloneProtocol`.
            urls: { ssh: remoteUrl, https: remoteUrl },
            defaultBranch: isDisabled ? '' : (defaultBranch ?? ''),
            labels: [],
          }));
        },
        async branches({ id, defaultBranch }) {
          // The API's filter matches by prefix, so the exact name is checked below.
          const call = {
            segments: [String(id), 'refs'],
            query: { filter: `heads/${allBranches ? '' : defaultBranch}` },
          };
          const all = await listAll(service, call, branch, ({ name }) => name, BY_TOKEN);
          return all.filter(({ name }) => allBranches || name === defaultBranch);
        },
        async hasPath({ id }, { sha }, path) {
          const at = { 'versionDescriptor.versionType': 'commit', 'versionDescriptor.version': sha };
          const query = { path: `/${path}`, ...at, $format: 'json' };
          return (await unlessMissing(service({ segments: [String(id), 'items'], query }))) !== undefined;
        },
      }),
  );
}
