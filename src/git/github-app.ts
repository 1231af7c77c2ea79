import { digestOf } from '../formats/digest.ts';
import { issueAppToken } from '../http/github-app.ts';
import { InputError } from '../messages/errors.ts';
import type { Repository } from '../workspace/access/credentials.ts';
import type { Job } from '../workspace/job.ts';
import { requireSuccess, send } from '../workspace/access/send.ts';

const RENEW_EARLY_MS = 10 * 60_000;

/** A token of a GitHub App's installation, kept until shortly before it expires. */
export async function installationToken(job: Job, repository: Repository): Promise<string> {
  const { url, credentials } = repository;
  const key = digestOf([credentials, credentials.githubAppInstallationID ?? url]);
  const { tokens } = job.workspace;
  for (const [each, { expiresAt }] of tokens)
    if (expiresAt < Date.now() + RENEW_EARLY_MS) tokens.delete(each);
  return (
    tokens.get(key)?.token ??
    job.share(['token', key], {}, async (shared) => {
      const issued = await issueToken(shared, repository);
      tokens.set(key, issued);
      return issued.token;
    })
  );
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
