import { digestOf } from '../../formats/digest.ts';
import { textAt } from '../../formats/fields.ts';
import { jsonOf } from '../../http/answer.ts';
import type { Send } from '../../http/client.ts';
import { AZURE_DEVOPS, principalToken, workloadToken } from '../../http/cloud/azure.ts';
import { googleKeyIn, googleKeyToken } from '../../http/cloud/google-key.ts';
import { formOf, type Token } from '../../http/cloud/oauth.ts';
import { InputError } from '../../messages/errors.ts';
import type { Credentials, Repository } from './credentials.ts';
import type { Job } from '../job.ts';
import { requireSuccess, send } from './send.ts';

const RENEW_EARLY_MS = 5 * 60_000;
/** The user name that Azure's registries want with a token. */
const NO_USER = '00000000-0000-0000-0000-000000000000';

async function keptToken(
  job: Job,
  credentials: Credentials,
  audience: string,
  issue: (ask: Send) => Promise<Token>,
): Promise<string> {
  const key = digestOf([credentials, audience]);
  const kept = job.workspace.tokens.get(key);
  if (kept !== undefined && kept.expiresAt > Date.now() + RENEW_EARLY_MS) return kept.token;
  // A Secret's `insecure` is meant for its repository, and never for the server that gets the pod's identity.
  const forIssuer = { ...credentials, insecure: false };
  return job.share(['token', key], {}, async (shared) => {
    const issued = await issue((url, { headers, body } = {}) =>
      send(shared, url.href, { method: 'POST', headers, body, credentials: forIssuer }),
    );
    job.workspace.tokens.set(key, issued);
    return issued.token;
  });
}

/** The login that a Git repository's Google or Azure identity stands for, in Argo CD's order. */
export async function withCloudLogin(job: Job, { url, credentials }: Repository): Promise<Credentials> {
  if (credentials.gcpServiceAccountKey !== undefined) {
    const key = googleKeyIn(credentials.gcpServiceAccountKey);
    // Google's other kinds of credentials name files and URLs to read, which a project's Secret must not.
    if (key === undefined)
      throw new InputError(`${url}: gcpServiceAccountKey is not the JSON key of a service account`);
    const password = await keptToken(job, credentials, 'google', (ask) => googleKeyToken(ask, key));
    return { ...credentials, username: key.client_email, password };
  }
  const bearerToken = await keptToken(job, credentials, AZURE_DEVOPS, (ask) => {
    if (credentials.useAzureWorkloadIdentity) return workloadToken(ask, AZURE_DEVOPS);
    const { azureServicePrincipalTenantId: tenant, azureServicePrincipalClientId: client } = credentials;
    if (!tenant || !client)
      throw new InputError(
        `${url}: its Secret needs azureServicePrincipalTenantId and azureServicePrincipalClientId`,
      );
    const proof = { client_secret: credentials.azureServicePrincipalClientSecret ?? '' };
    return principalToken(
      ask,
      { authority: credentials.azureActiveDirectoryEndpoint, tenant, client, proof },
      AZURE_DEVOPS,
    );
  });
  return { ...credentials, bearerToken };
}

/** An Azure Container Registry trades the pod's token for a password of its own. */
export async function withRegistryLogin(
  job: Job,
  credentials: Credentials,
  realm: URL,
  service: string,
): Promise<Credentials> {
  const exchange = new URL('/oauth2/exchange', realm);
  const password = await keptToken(job, credentials, `${exchange.href} ${service}`, async (ask) => {
    const resource = process.env['AZURE_ARM_TOKEN_RESOURCE'] || 'https://management.core.windows.net';
    const { token, expiresAt } = await workloadToken(ask, resource);
    const answer = await ask(exchange, formOf({ grant_type: 'access_token', service, access_token: token }));
    const grant = jsonOf(requireSuccess(answer, `login to ${service}`));
    // The registry's password lasts three hours, whatever Entra ID's token does.
    return { token: textAt(grant, 'refresh_token'), expiresAt: Math.min(expiresAt, Date.now() + 3_600_000) };
  });
  return { ...credentials, username: NO_USER, password };
}
