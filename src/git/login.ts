import { InputError } from '../messages/errors.ts';
import type { Environment } from '../programs/locations.ts';
import { basicAuthorization, type Credentials, type Repository } from '../workspace/access/credentials.ts';
import type { Job } from '../workspace/job.ts';
import { LIMITS } from '../workspace/limits.ts';
import { NETWORK_VARIABLES, ourVariables } from '../workspace/processes/environment.ts';
import type { GitConfig } from './command.ts';
import { knownHostsOf } from './public-hosts.ts';
import { hostOf, transportOf } from './url.ts';

export interface Login {
  readonly env: Environment;
  readonly config: GitConfig;
  /** Values to hide in error messages. */
  readonly secrets: readonly (string | undefined)[];
}

const USER_VARIABLES =
  /^(?:HOME|XDG_\w+|DBUS_\w+|SSH_AUTH_SOCK|GIT_(?:SSH|SSH_COMMAND|ASKPASS)|GH_\w+|GITHUB_TOKEN)$/;
const CREDENTIAL_HELPER = `!f() { printf 'username=%s\\npassword=%s\\n' "$TIPHYS_GIT_USERNAME" "$TIPHYS_GIT_PASSWORD"; }; f`;
const SILENCE_SECONDS = LIMITS.lookupMs / 1000;

/** The environment and configuration that authenticate Git to a repository. Key files last until the job ends. */
export async function loginFor(job: Job, repository: Repository): Promise<Login> {
  const transport = transportOf(repository.url);
  const asUser = job.options.userGitLogin === true && !repository.credentials.configured;
  let login: Login = { env: {}, config: [], secrets: [] };
  if (transport === 'ssh' && !asUser) login = sshLogin(job, repository);
  if (transport === 'http' || transport === 'https') login = await httpLogin(job, repository);
  const inherited = { ...ourVariables(NETWORK_VARIABLES), ...(asUser && ourVariables(USER_VARIABLES)) };
  const allowed = asUser ? `${transport}:https:ssh` : transport.replace(/^http$/, 'http:https');
  const system = asUser ? { GIT_CONFIG_NOSYSTEM: '0' } : {};
  return {
    ...login,
    env: { ...inherited, ...system, GIT_ALLOW_PROTOCOL: allowed, ...login.env },
  };
}

function sshLogin(job: Job, { url, credentials }: Repository): Login {
  if (credentials.proxy)
    throw new InputError(`${url}: its Secret sets proxy, which is not supported with SSH`);
  const trusting = credentials.insecure === true || credentials.insecureIgnoreHostKey === true;
  const file = (text: string): string => job.privateFile(`${text.replaceAll('\r\n', '\n')}\n`);
  const knownHosts = trusting ? '' : knownHostsOf(job.caller.access.knownHosts);
  const options = {
    BatchMode: 'yes',
    IdentitiesOnly: 'yes',
    IdentityFile: credentials.sshPrivateKey ? `"${file(credentials.sshPrivateKey)}"` : 'none',
    UserKnownHostsFile: `"${file(knownHosts)}"`,
    StrictHostKeyChecking: trusting ? 'no' : 'yes',
    UpdateHostKeys: 'no',
    ConnectTimeout: SILENCE_SECONDS,
    ServerAliveInterval: SILENCE_SECONDS / 3,
  };
  const words = Object.entries(options).map(([name, value]) => `-o '${name}=${value}'`);
  const env = { GIT_SSH_COMMAND: `ssh -F /dev/null ${words.join(' ')}`, GIT_SSH_VARIANT: 'ssh' };
  return { env, config: [], secrets: [] };
}

async function httpLogin(job: Job, repository: Repository): Promise<Login> {
  const { url } = repository;
  const credentials = await withToken(job, repository);
  const { username, password, bearerToken, proxy, noProxy, tlsClientCertData, tlsClientCertKey } =
    credentials;
  if ([username, password, bearerToken].some((text) => /[\r\n]/.test(text ?? '')))
    throw new InputError(`${url}: its username, password or token contains a line break`);
  if (!URL.canParse(url)) throw new InputError(`${url} is not a valid URL`);
  const host = hostOf(url);
  const basic = basicAuthorization(credentials);
  const header = bearerToken ? `Bearer ${bearerToken}` : credentials.forceHttpBasicAuth && basic;
  const authority = job.caller.access.certificates?.[new URL(url).hostname];
  // The low-speed limit also ends a hung Git process whose worker was killed.
  const config: [string, string][] = [
    ['http.lowSpeedLimit', '1'],
    ['http.lowSpeedTime', String(SILENCE_SECONDS)],
  ];
  // Redirects are turned off, because Git would send an extra header on to the new host.
  if (header)
    config.push(
      [`http.${host}.extraHeader`, `Authorization: ${header}`],
      [`http.${host}.followRedirects`, 'false'],
    );
  else if (basic) config.push([`credential.${host}.helper`, CREDENTIAL_HELPER]);
  if (proxy) config.push(['http.proxy', proxy]);
  const { GIT_SSL_CAINFO, GIT_SSL_CAPATH, SSL_CERT_FILE, SSL_CERT_DIR } = ourVariables(NETWORK_VARIABLES);
  const env = {
    // Git ignores SSL_CERT_FILE and SSL_CERT_DIR, which Helm and kubectl honour, so pass them under Git's names.
    GIT_SSL_CAINFO: GIT_SSL_CAINFO || SSL_CERT_FILE || undefined,
    GIT_SSL_CAPATH: GIT_SSL_CAPATH || SSL_CERT_DIR?.split(':')[0] || undefined,
    TIPHYS_GIT_USERNAME: username ?? 'x-access-token',
    TIPHYS_GIT_PASSWORD: password,
    ...(noProxy && { no_proxy: noProxy, NO_PROXY: noProxy }),
    ...(credentials.insecure && { GIT_SSL_NO_VERIFY: 'true' }),
    ...(authority && { GIT_SSL_CAINFO: job.privateFile(authority) }),
    ...(tlsClientCertData && { GIT_SSL_CERT: job.privateFile(`${tlsClientCertData}\n`) }),
    ...(tlsClientCertKey && { GIT_SSL_KEY: job.privateFile(`${tlsClientCertKey}\n`) }),
  };
  return { env, config, secrets: [password || username, bearerToken, basic?.slice('Basic '.length)] };
}

/** Exchanges a GitHub App key or a cloud identity for a token, unless the Secret already has a password or token. */
async function withToken(job: Job, repository: Repository): Promise<Credentials> {
  const { credentials } = repository;
  if (credentials.password) return credentials;
  if (credentials.githubAppPrivateKey !== undefined) {
    const { installationToken } = await import('./github-app.ts');
    return { ...credentials, username: 'x-access-token', password: await installationToken(job, repository) };
  }
  const { bearerToken, gcpServiceAccountKey, useAzureWorkloadIdentity, azureServicePrincipalClientSecret } =
    credentials;
  if (bearerToken || !(gcpServiceAccountKey ?? useAzureWorkloadIdentity ?? azureServicePrincipalClientSecret))
    return credentials;
  return (await import('../workspace/access/cloud-logins.ts')).withCloudLogin(job, repository);
}
