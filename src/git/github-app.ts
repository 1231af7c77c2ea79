import { issueAppToken } from '../http/github-app.ts';
import { InputError } from '../messages/errors.ts';
import type { Repository } from '../workspace/access/credentials.ts';
import type { Job } from '../workspace/job.ts';
import { requireSuccess, send } from '../workspace/access/send.ts';
import { cachedToken } from '../workspace/access/tokens.ts';

const RENEW_EARLY_MS = 10 * 60_000;

/** An installation token of a GitHub App, cached until shortly before it expires. */
export function installationToken(job: Job, repository: Repository): Promise<string> {
  const { url, credentials } = repository;
  const identity = [credentials, credentials.githubAppInstallationID ?? url];
  return cachedToken(job, identity, RENEW_EARLY_MS, (shared) => issueToken(shared, repository));
}

function issueToken(job: Job, { url, credentials }: Repository): ReturnType<typeof issueAppToken> {
  const { githubAppID: id, githubAppPrivateKey: privateKey = '', githubAppInstallationID } = credentials;
  if (!id) throw new InputError(`repository ${url}: its Secret has no githubAppID`);
  const installation =
    githubAppInstallationID ?? `repos${new URL(url).pathname.replace(/(?:\.git)?\/?$/, '')}`.split('/');
  const api = (credentials.githubAppEnterpriseBaseUrl ?? 'https://api.github.com').replace(/\/$/, '');
  const app = { id, privateKey, keyName: `repository ${url}: githubAppPrivateKey`, installation };
  return issueAppToken(app, async (method, segments, jwt) => {
    const request = {
      method,
      credentials,
      authorization: `Bearer ${jwt}`,
      accept: 'application/vnd.github+json',
    };
    const answer = await send(job, [api, ...segments.map(encodeURIComponent)].join('/'), request);
    return requireSuccess(answer, `repository ${url}: GitHub App login`);
  });
}
