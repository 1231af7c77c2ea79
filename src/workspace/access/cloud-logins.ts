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
import { cachedToken } from './tokens.ts';

const RENEW_EARLY_MS = 5 * 60_000;
/** The user name that Azure Container Registry expects with a token. */
const NO_USER = '00000000-0000-0000-0000-000000000000';

function cloudToken(
  job: Job,
  credentials: Credentials,
  audience: string,
  issue: (ask: Send) => Promise<Token>,
): Promise<string> {
  // The Secret's `insecure` applies to its repository only, never to the token issuer, which receives our identity.
  const forIssuer = { ...credentials, insecure: false };
  return cachedToken(job, [credentials, audience], RENEW_EARLY_MS, (shared) =>
    issue((url, { headers, body } = {}) =>
      send(shared, url.href, { method: 'POST', headers, body, credentials: forIssuer }),
    ),
  );
}

/** Exchanges a Git repository's Google or Azure identity for a login. Identities are tried in Argo CD's order. */
export async function withCloudLogin(job: Job, { url, credentials }: Repository): Promise<Credentials> {
  if (credentials.gcpServiceAccountKey !== undefined) {
    const key = googleKeyIn(credentials.gcpServiceAccountKey);
    // Google's other credential types name files and URLs to read, which a project's Secret must not be able to do.
    if (key === undefined)
      throw new InputError(`${url}: gcpServiceAccountKey is not the JSON key of a service account`);
    const password = await cloudToken(job, credentials, 'google', (ask) => googleKeyToken(ask, key));
    return { ...credentials, username: key.client_email, password };
  }
  const bearerToken = await cloudToken(job, credentials, AZURE_DEVOPS, (ask) => {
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

/** Exchanges the pod's Azure workload identity for a password of an Azure Container Registry. */
export async function withRegistryLogin(
  job: Job,
  credentials: Credentials,
  realm: URL,
  service: string,
): Promise<Credentials> {
  const exchange = new URL('/oauth2/exchange', realm);
  const password = await cloudToken(job, credentials, `${exchange.href} ${service}`, async (ask) => {
    const resource = process.env['AZURE_ARM_TOKEN_RESOURCE'] || 'https://management.core.windows.net';
    const { token, expiresAt } = await workloadToken(ask, resource);
    const answer = await ask(exchange, formOf({ grant_type: 'access_token', service, access_token: token }));
    const grant = jsonOf(requireSuccess(answer, `login to ${service}`));
    // The registry's password lasts three hours, independently of the Entra ID token. Renew it within one.
    return { token: textAt(grant, 'refresh_token'), expiresAt: Math.min(expiresAt, Date.now() + 3_600_000) };
  });
  return { ...credentials, username: NO_USER, password };
}
