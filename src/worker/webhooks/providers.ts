import { createHmac } from 'node:crypto';
import { textAt } from '../../formats/fields.ts';
import {
  azureDevOpsPushOf,
  bitbucketPushOf,
  bitbucketServerPushOf,
  gitHubPullRequestOf,
  gitLabMergeRequestOf,
  pushOf,
  type Reading,
} from './events.ts';

type Header = (name: string) => string | undefined;
/** Returns the value of the first of these keys that exists in `argocd-secret`. */
export type Secret = (...keys: string[]) => string | undefined;

/** A service that sends webhooks. */
export interface Provider {
  readonly name: string;
  /** The header that identifies this provider's requests. */
  readonly header: string;
  readonly eventOf?: (header: Header, body: unknown) => string | undefined;
  /**
   * Body parsers by event name, which comes from `eventOf` or else from `header`. Other events are ignored.
   */
  readonly readers: Readonly<Record<string, (body: unknown) => Reading>>;
  readonly secretKey: string;
  readonly proofHeader: string;
  /** The expected value of `proofHeader`. Undefined if no secret is set for this provider. */
  readonly proofOf: (secret: Secret, body: Buffer) => string | undefined;
}

/** A proof that is an HMAC-SHA256 of the body, in hexadecimal. */
function signedWith(
  prefix: string,
  secretKey: string,
  ...fallbacks: string[]
): Pick<Provider, 'secretKey' | 'proofOf'> {
  return {
    secretKey,
    proofOf(secret, body) {
      const key = secret(secretKey, ...fallbacks);
      return key && prefix + createHmac('sha256', key).update(body).digest('hex');
    },
  };
}

function sentAsIs(secretKey: string): Pick<Provider, 'secretKey' | 'proofOf'> {
  return { secretKey, proofOf: (secret) => secret(secretKey) };
}

/**
 * The order matters: Gitea also sends the headers of Gogs and GitHub, and Bitbucket sends that of Bitbucket
 * Server.
 */
export const PROVIDERS: readonly Provider[] = [
  {
    name: 'Gitea',
    header: 'x-gitea-event',
    readers: { push: pushOf },
    proofHeader: 'x-gitea-signature',
    ...signedWith('', 'webhook.gitea.secret', 'webhook.gogs.secret', 'webhook.github.secret'),
  },
  {
    name: 'Gogs',
    header: 'x-gogs-event',
    readers: { push: pushOf },
    proofHeader: 'x-gogs-signature',
    ...signedWith('', 'webhook.gogs.secret'),
  },
  {
    name: 'GitHub',
    header: 'x-github-event',
    readers: { push: pushOf, pull_request: gitHubPullRequestOf },
    proofHeader: 'x-hub-signature-256',
    ...signedWith('sha256=', 'webhook.github.secret'),
  },
  {
    name: 'GitLab',
    header: 'x-gitlab-event',
    // All system hooks share one header value, so their event type is read from the body.
    eventOf: (header, body) =>
      header('x-gitlab-event') === 'System Hook' ? textAt(body, 'object_kind') : header('x-gitlab-event'),
    readers: {
      'Push Hook': pushOf,
      'Tag Push Hook': pushOf,
      'Merge Request Hook': gitLabMergeRequestOf,
      push: pushOf,
      tag_push: pushOf,
      merge_request: gitLabMergeRequestOf,
    },
    proofHeader: 'x-gitlab-token',
    ...sentAsIs('webhook.gitlab.secret'),
  },
  {
    name: 'Bitbucket',
    header: 'x-hook-uuid',
    eventOf: (header) => header('x-event-key'),
    readers: { 'repo:push': bitbucketPushOf },
    proofHeader: 'x-hook-uuid',
    ...sentAsIs('webhook.bitbucket.uuid'),
  },
  {
    name: 'Bitbucket Server',
    header: 'x-event-key',
    readers: { 'repo:refs_changed': bitbucketServerPushOf },
    proofHeader: 'x-hub-signature',
    ...signedWith('sha256=', 'webhook.bitbucketserver.secret'),
  },
  {
    name: 'Azure DevOps',
    header: 'x-vss-activityid',
    eventOf: (_, body) => textAt(body, 'eventType'),
    readers: { 'git.push': azureDevOpsPushOf },
    proofHeader: 'authorization',
    secretKey: 'webhook.azuredevops.password',
    proofOf(secret) {
      const [username = '', password] = ['username', 'password'].map((part) =>
        secret(`webhook.azuredevops.${part}`),
      );
      return password && `Basic ${Buffer.from(`${username}:${password}`).toString('base64')}`;
    },
  },
];
