import { unescape } from 'node:querystring';
import { isTrueText } from '../../formats/booleans.ts';
import { digestOf } from '../../formats/digest.ts';
import { hideUrlCredentials, InputError } from '../../messages/errors.ts';
import { Label } from '../../model/names.ts';
import { type KubeObject, secretText } from '../../model/object.ts';
import { normalizeRepoUrl } from '../../formats/repo-url.ts';
import type { RepositoryAccess } from '../types.ts';

const LOGIN_KEYS = [
  'username',
  'password',
  'bearerToken',
  'sshPrivateKey',
  'tlsClientCertData',
  'tlsClientCertKey',
  'githubAppPrivateKey',
  'gcpServiceAccountKey',
  'azureServicePrincipalClientSecret',
] as const;
const TEXT_KEYS = [
  ...LOGIN_KEYS,
  'githubAppID',
  'githubAppInstallationID',
  'githubAppEnterpriseBaseUrl',
  'azureServicePrincipalClientId',
  'azureServicePrincipalTenantId',
  'azureActiveDirectoryEndpoint',
  'proxy',
  'noProxy',
] as const;
const FLAG_KEYS = [
  'insecure',
  'insecureIgnoreHostKey',
  'insecureOCIForceHttp',
  'forceHttpBasicAuth',
  'enableLfs',
  'useAzureWorkloadIdentity',
] as const;

type SecretKeys = { readonly [Key in (typeof TEXT_KEYS)[number]]?: string } & {
  readonly [Key in (typeof FLAG_KEYS)[number]]?: boolean;
};

/** The keys of Argo CD's repository Secrets. */
export interface Credentials extends SecretKeys {
  /** Identifies the Secrets (or the login in the URL) that these came from. Rotating a Secret's password keeps it. */
  readonly origin: string;
  /** Whether a Secret matched, or the URL contains a password. */
  readonly configured: boolean;
  /** How many commits of history to fetch. All if absent. */
  readonly depth?: number;
}

export interface Repository {
  /** Never contains a password. */
  readonly url: string;
  readonly credentials: Credentials;
}

/**
 * Finds the credentials that the project has for a URL: from the URL itself, a repository Secret, or a credential
 * template.
 */
export function openRepository(given: string, access: RepositoryAccess): Repository {
  const url = hideUrlCredentials(given.trim());
  if (url === '') throw new InputError('repoURL is empty');
  if (url.startsWith('-') || /\p{Cc}/u.test(url))
    throw new InputError(`${JSON.stringify(url)} is not a repository URL`);
  // With "..", a URL could match the credentials and the permission of one prefix, and then lead outside it.
  if (/[/:\\](?:\.|%2e){2}(?:[/\\]|%2f|$)/i.test(url))
    throw new InputError(`${url}: a URL may not contain ".."`);
  const wanted = comparable(url);
  const exact = usable(access, 'repository').find((secret) => comparable(text(secret, 'url')) === wanted);
  const [embedded, own] = [inUrl(given), exact && read(exact)];
  // A user name alone, as in Azure DevOps URLs, does not count as a login.
  const hasLogin =
    embedded.password !== undefined ||
    own?.useAzureWorkloadIdentity === true ||
    LOGIN_KEYS.some((key) => own?.[key] !== undefined);
  const template = hasLogin ? undefined : templateFor(wanted, access, exact);
  const credentials: Credentials = {
    ...embedded,
    ...(template && read(template)),
    ...own,
    origin: digestOf([exact?.metadata.name, template?.metadata.name, embedded]),
    configured: hasLogin || exact !== undefined || template !== undefined,
  };
  return { url, credentials };
}

/** The URL of the repository Secret with this `name`. A chart dependency refers to it as `@name`. */
export function urlOfNamed(name: string, access: RepositoryAccess): string | undefined {
  const secret = usable(access, 'repository').find((each) => text(each, 'name') === name);
  return secret && text(secret, 'url');
}

/**
 * A repository's part of a cache key. It includes the credentials' origin, so projects cannot read each other's
 * fetches.
 */
export function identityOf({ url, credentials }: Repository): readonly string[] {
  return [url, credentials.origin];
}

export function basicAuthorization({ username = '', password }: Credentials): string | undefined {
  if (username === '' && password === undefined) return undefined;
  return `Basic ${Buffer.from(`${username}:${password ?? ''}`).toString('base64')}`;
}

function text(secret: KubeObject, key: string): string {
  return (secretText(secret, key) ?? '').trim();
}

function comparable(url: string): string {
  return normalizeRepoUrl(hideUrlCredentials(url)).replace(/^oci:\/\//, '');
}

/** The Secrets of this type that the project may use: its own first, then those that name no project. */
function usable({ secrets, project }: RepositoryAccess, type: string): KubeObject[] {
  const ofType = secrets.filter(({ metadata }) => metadata.labels?.[Label.secretType] === type);
  return [...new Set([project, ''])].flatMap((scope) =>
    ofType.filter((secret) => text(secret, 'project') === scope),
  );
}

/** The credential template (`repo-creds` Secret) with the longest URL prefix that matches. */
function templateFor(wanted: string, access: RepositoryAccess, exact?: KubeObject): KubeObject | undefined {
  const covers = (secret: KubeObject): boolean => {
    const url = text(secret, 'url');
    const prefix = comparable(url);
    // A prefix that is only a host must match the whole host name: `git.example.com` is not `git.example.com.evil`.
    const endsAtSlash = url.endsWith('/') || !prefix.replace('://', '').includes('/');
    return prefix !== '' && `${wanted}/`.startsWith(endsAtSlash ? `${prefix}/` : prefix);
  };
  const length = (secret: KubeObject): number => comparable(text(secret, 'url')).length;
  // As with `helm registry login`, an OCI registry's Secret also applies to every repository below its URL.
  const registries = usable(access, 'repository').filter(
    (secret) => text(secret, 'type') === 'oci' || isTrueText(text(secret, 'enableOCI')),
  );
  return [...usable(access, 'repo-creds'), ...registries]
    .filter((secret) => secret !== exact && covers(secret))
    .toSorted((a, b) => length(b) - length(a))[0];
}

function read(secret: KubeObject): Partial<Credentials> {
  const texts = TEXT_KEYS.map((key) => [key, text(secret, key)] as const);
  const flags = FLAG_KEYS.map((key) => {
    const value = text(secret, key);
    if (!/^(?:|[01tf]|true|false)$/i.test(value))
      throw new InputError(`Secret ${secret.metadata.name}: ${key} must be true or false`);
    return [key, /^[1t]/i.test(value)] as const;
  });
  const depth = text(secret, 'depth');
  if (!/^\d{0,9}$/.test(depth))
    throw new InputError(
      `Secret ${secret.metadata.name}: depth must be a whole number, or 0 for all history`,
    );
  return Object.fromEntries(
    [...texts, ...flags, ['depth', Number(depth)] as const].filter(([, value]) => value),
  );
}

function inUrl(given: string): Partial<Credentials> {
  const [, username, password] = /^(?:https?|oci):\/\/([^/:]*)(?::([^/]*))?@/i.exec(given.trim()) ?? [];
  return username === undefined
    ? {}
    : { username: unescape(username), password: password && unescape(password) };
}
