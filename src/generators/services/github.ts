import { z } from 'zod';
import type { pullRequestProviders, scmProviders } from '../../model/applicationset-providers.ts';
import { InputError } from '../../messages/errors.ts';
import { issueAppToken } from '../../http/github-app.ts';
import { parseUrl } from '../../http/url.ts';
import type { Context } from '../context.ts';
import { readSecret, readToken } from '../references.ts';
import { bodyOf, unlessMissing } from './answers.ts';
import { type Branch, checkAllowed, hasLabels, type Organization, type PullRequest } from './hosting.ts';
import { type ServiceOptions, withService } from './http.ts';
import { listAll } from './paging.ts';

type PullConfig = NonNullable<z.infer<typeof pullRequestProviders.github>>;
type OrganizationConfig = NonNullable<z.infer<typeof scmProviders.github>>;

const OLDEST_FIRST = { sort: 'created', direction: 'asc' };
const user = z.object({ login: z.string() });
const pull = z.object({
  number: z.int(),
  title: z.string(),
  head: z.object({ ref: z.string(), sha: z.string() }),
  base: z.object({ ref: z.string() }),
  user: user.nullable(),
  labels: z.array(z.object({ name: z.string() })),
});
const repository = z.object({
  id: z.int(),
  name: z.string(),
  owner: user,
  ssh_url: z.string(),
  clone_url: z.string(),
  default_branch: z.string().nullish(),
  archived: z.boolean().nullish(),
  topics: z.array(z.string()).nullish(),
});
const branch = z
  .object({ name: z.string(), commit: z.object({ sha: z.string() }) })
  .transform(({ name, commit }): Branch => ({ name, sha: commit.sha }));

/** GitHub Enterprise Server serves its API under `/api/v3`, which `api` may omit. */
function optionsOf(api: string | undefined, token: string | undefined): ServiceOptions {
  const given = (api || 'https://api.github.com').replace(/\/$/, '');
  const whole = given.endsWith('/api/v3') || /(?:^|\.)api\./.test(parseUrl(given).hostname);
  const headers = { accept: 'application/vnd.github+json', authorization: token && `Bearer ${token}` };
  return { base: whole ? given : `${given}/api/v3`, headers };
}

async function logInAsApp(
  context: Context,
  secretName: string,
  given: string | undefined,
  owner: string,
): Promise<ServiceOptions> {
  const secret = await readSecret(context, secretName);
  const api = given || secret.get('githubAppEnterpriseBaseUrl');
  const app = {
    id: secret.need('githubAppID'),
    privateKey: secret.need('githubAppPrivateKey'),
    keyName: `Secret ${secretName}: githubAppPrivateKey`,
    installation: secret.get('githubAppInstallationID') || ['users', owner],
  };
  const { token } = await issueAppToken(app, (method, segments, jwt) =>
    withService(context, optionsOf(api, jwt), (service) =>
      service({ segments, body: method === 'POST' ? {} : undefined }),
    ),
  );
  return optionsOf(api, token);
}

async function logIn(
  context: Context,
  config: PullConfig | OrganizationConfig,
  owner: string,
): Promise<ServiceOptions> {
  const { api, appSecretName, tokenRef } = config;
  checkAllowed(api, context);
  if (!appSecretName) return optionsOf(api, await readToken(context, tokenRef, 'GITHUB_TOKEN'));
  // A 404 here means that the app is not installed. It must not look like a missing repository, which
  // `continueOnRepoNotFoundError` ignores.
  const options = await context.once(['app', appSecretName, api, owner], () =>
    unlessMissing(logInAsApp(context, appSecretName, api, owner)),
  );
  if (options === undefined)
    throw new InputError(`the GitHub App of Secret ${appSecretName} is not installed for ${owner}`);
  return options;
}

export async function listGitHubPulls(config: PullConfig, context: Context): Promise<PullRequest[]> {
  const call = { segments: ['repos', config.owner, config.repo, 'pulls'], query: OLDEST_FIRST };
  const pulls = await withService(context, await logIn(context, config, config.owner), (service) =>
    listAll(service, call, pull, ({ number }) => number),
  );
  return pulls
    .map(({ number, title, head, base, user: author, labels }) => ({
      number,
      title,
      branch: head.ref,
      targetBranch: base.ref,
      sha: head.sha,
      author: author?.login ?? '',
      labels: labels.map(({ name }) => name),
    }))
    .filter(hasLabels(config.labels));
}

export async function withGitHubOrganization<T>(
  config: OrganizationConfig,
  context: Context,
  use: (organization: Organization) => Promise<T>,
): Promise<T> {
  return withService(context, await logIn(context, config, config.organization), (service) =>
    use({
      async repositories() {
        const call = { segments: ['orgs', config.organization, 'repos'], query: OLDEST_FIRST };
        const all = await listAll(service, call, repository, ({ id }) => id);
        return all
          .filter(({ archived }) => !(archived && config.excludeArchivedRepos))
          .map((found) => ({
            id: found.id,
            organization: found.owner.login,
            name: found.name,
            urls: { ssh: found.ssh_url, https: found.clone_url },
            defaultBranch: found.default_branch ?? '',
            labels: found.topics ?? [],
          }));
      },
      async branches({ organization, name, defaultBranch }) {
        const segments = ['repos', organization, name, 'branches'];
        if (config.allBranches) return listAll(service, { segments }, branch, (each) => each.name);
        const answer = await unlessMissing(service({ segments: [...segments, defaultBranch] }));
        return answer === undefined ? [] : [bodyOf(answer, branch)];
      },
      async hasPath({ organization, name }, { name: ref }, path) {
        const segments = ['repos', organization, name, 'contents', ...path.split('/').filter(Boolean)];
        return (await unlessMissing(service({ segments, query: { ref } }))) !== undefined;
      },
    }),
  );
}
