import { scmProviders } from '../model/applicationset-providers.ts';
import type { Generator } from '../model/applicationset.ts';
import { InputError } from '../messages/errors.ts';
import { normalizeName } from '../template/functions/names.ts';
import { type Dict, toDict } from '../template/go/values.ts';
import { checkElementCount, type Context, type Element, elementsOf } from './context.ts';
import { withValues } from './params.ts';
import { withAzureProject } from './services/azure-devops.ts';
import { withBitbucketWorkspace } from './services/bitbucket-cloud.ts';
import { withBitbucketServerProject } from './services/bitbucket-server.ts';
import { withGiteaOrganization } from './services/gitea.ts';
import { withGitHubOrganization } from './services/github.ts';
import { withGitLabGroup } from './services/gitlab.ts';
import {
  type Branch,
  type HostedRepository,
  matcherOf,
  type Organization,
  providerProblem,
} from './services/hosting.ts';

type ScmGenerator = NonNullable<Generator['scmProvider']>;

interface Found {
  readonly repository: HostedRepository;
  readonly branch: Branch;
}

interface Filter {
  readonly about: 'branches' | 'repositories' | 'nothing';
  takesRepository(repository: HostedRepository): boolean;
  takesBranch(found: Found, organization: Organization): Promise<boolean>;
}

function compileFilter(filter: NonNullable<ScmGenerator['filters']>[number]): Filter {
  const { repositoryMatch, labelMatch, branchMatch, pathsExist, pathsDoNotExist } = filter;
  const [name, label, branchName] = [
    matcherOf(repositoryMatch),
    matcherOf(labelMatch),
    matcherOf(branchMatch),
  ];
  const paths = [
    ...(pathsExist ?? []).map((path) => ({ path, wanted: true })),
    ...(pathsDoNotExist ?? []).map((path) => ({ path, wanted: false })),
  ];
  const otherwise = (repositoryMatch ?? labelMatch) === undefined ? 'nothing' : 'repositories';
  return {
    about: (branchMatch ?? pathsExist ?? pathsDoNotExist) === undefined ? otherwise : 'branches',
    takesRepository: (repository) =>
      name(repository.name) && (labelMatch === undefined || repository.labels.some(label)),
    async takesBranch({ repository, branch }, organization) {
      if (!branchName(branch.name)) return false;
      for (const { path, wanted } of paths) {
        if ((await organization.hasPath(repository, branch, path.replace(/^\.?\/|\/$/g, ''))) !== wanted)
          return false;
      }
      return true;
    },
  };
}

async function anyTakes(
  filters: readonly Filter[],
  found: Found,
  organization: Organization,
): Promise<boolean> {
  for (const filter of filters) if (await filter.takesBranch(found, organization)) return true;
  return false;
}

/**
 * As in Argo CD, a branch must pass at least one repository filter and at least one branch filter, where there
 * are any.
 */
async function search(organization: Organization, filters: readonly Filter[]): Promise<Found[]> {
  const aboutRepositories = filters.filter(({ about }) => about === 'repositories');
  const aboutBranches = filters.filter(({ about }) => about === 'branches');
  const all: Found[] = [];
  for (const repository of await organization.repositories()) {
    const takes = (filter: Filter): boolean => filter.takesRepository(repository);
    const ruledOut = [aboutRepositories, aboutBranches].some(
      (group) => group.length > 0 && !group.some(takes),
    );
    if (ruledOut || repository.defaultBranch === '') continue;
    for (const branch of await organization.branches(repository)) {
      const found = { repository, branch };
      if (aboutBranches.length === 0 || (await anyTakes(aboutBranches.filter(takes), found, organization)))
        all.push(found);
    }
    checkElementCount(all.length);
  }
  return all;
}

function paramsOf({ repository, branch }: Found, protocol: 'ssh' | 'https'): Dict {
  return toDict({
    organization: repository.organization,
    repository: repository.name,
    repository_id: String(repository.id),
    url: repository.urls[protocol],
    labels: repository.labels.join(','),
    branch: branch.name,
    branchNormalized: normalizeName(branch.name),
    sha: branch.sha,
    short_sha: branch.sha.slice(0, 8),
    short_sha_7: branch.sha.slice(0, 7),
  });
}

export async function generateRepositories(generator: ScmGenerator, context: Context): Promise<Element[]> {
  const { github, gitlab, gitea, bitbucket, bitbucketServer, azureDevOps, filters = [] } = generator;
  const protocol = generator.cloneProtocol || 'ssh';
  if (protocol !== 'ssh' && protocol !== 'https') throw new InputError('cloneProtocol must be ssh or https');
  const compiled = filters.map(compileFilter);
  const use = (organization: Organization): Promise<Found[]> => search(organization, compiled);
  const found = await context.once(
    ['repositories', github, gitlab, gitea, bitbucket, bitbucketServer, azureDevOps, filters],
    () => {
      if (github) return withGitHubOrganization(github, context, use);
      if (gitlab) return withGitLabGroup(gitlab, context, use);
      if (gitea) return withGiteaOrganization(gitea, context, use);
      if (bitbucketServer) return withBitbucketServerProject(bitbucketServer, context, use);
      if (azureDevOps) return withAzureProject(azureDevOps, context, use);
      if (bitbucket) return withBitbucketWorkspace(bitbucket, context, use);
      throw new InputError(providerProblem(generator, scmProviders));
    },
  );
  return elementsOf(
    context,
    found,
    ({ repository, branch }) => `branch ${branch.name} of ${repository.name}`,
    (each) => withValues(context, paramsOf(each, protocol), generator.values),
  );
}
