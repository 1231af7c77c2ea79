import * as oidc from 'openid-client';
import { fetchThroughOurClient } from '../../../http/fetch.ts';
import { InputError, messageOf } from '../../../messages/errors.ts';
import type { Person } from '../../../operate/installation.ts';
import { type ClaimMapping, personOf } from './identity.ts';

export interface ProviderOptions extends ClaimMapping {
  readonly oidcIssuer: string;
  readonly oidcClientId: string;
  /** Without one, the console is a public client. */
  readonly oidcClientSecret?: string | undefined;
  readonly oidcScopes?: string | undefined;
}

/** Ties the provider's answer to the browser that asked. */
export interface Challenge {
  readonly state: string;
  readonly nonce: string;
  readonly verifier: string;
}

export interface Provider {
  /** Where to send the browser. */
  begin(): Promise<{ readonly url: URL; readonly challenge: Challenge }>;
  /** Returns who has signed in, given the callback URL that the browser came back to. */
  finish(callback: URL, challenge: Challenge): Promise<Person>;
}

function causeOf(error: unknown): string {
  if (error instanceof oidc.AuthorizationResponseError || error instanceof oidc.ResponseBodyError)
    return error.error_description ?? error.error;
  const cause = error instanceof Error && error.cause instanceof Error ? `: ${error.cause.message}` : '';
  return messageOf(error) + cause;
}

async function discover({
  oidcIssuer,
  oidcClientId,
  oidcClientSecret,
}: ProviderOptions): Promise<oidc.Configuration> {
  const issuer = new URL(oidcIssuer);
  // --oidc-issuer accepts plain HTTP only on loopback.
  const execute = issuer.protocol === 'http:' ? [oidc.allowInsecureRequests] : [];
  const authenticate: oidc.ClientAuth = (server, ...rest) => {
    const takesBasic = server.token_endpoint_auth_methods_supported?.includes('client_secret_basic') ?? true;
    const withSecret = takesBasic ? oidc.ClientSecretBasic : oidc.ClientSecretPost;
    return (oidcClientSecret ? withSecret(oidcClientSecret) : oidc.None())(server, ...rest);
  };
  return oidc
    .discovery(issuer, oidcClientId, undefined, authenticate, {
      execute,
      [oidc.customFetch]: fetchThroughOurClient,
    })
    .catch((error: unknown) => {
      throw new InputError(
        `--oidc-issuer ${oidcIssuer}: its configuration cannot be read: ${causeOf(error)}`,
      );
    });
}

/** The authorization code flow, with PKCE. The provider's tokens are used once and not kept. */
export async function connectProvider(options: ProviderOptions, redirectUri: string): Promise<Provider> {
  const config = await discover(options);
  const server = config.serverMetadata();
  // Some providers refuse a scope that they do not know.
  const usualScopes = `openid email profile${server.scopes_supported?.includes('groups') ? ' groups' : ''}`;

  async function claimsOf(
    callback: URL,
    { state, nonce, verifier }: Challenge,
  ): Promise<Record<string, unknown>> {
    const checks = { expectedState: state, expectedNonce: nonce, pkceCodeVerifier: verifier };
    const tokens = await oidc.authorizationCodeGrant(config, callback, checks);
    const claims = tokens.claims();
    if (claims === undefined) throw new Error('it sent no ID token');
    const isWhole = options.oidcUsernameClaim in claims && options.oidcGroupsClaim in claims;
    if (isWhole || server.userinfo_endpoint === undefined) return claims;
    return { ...(await oidc.fetchUserInfo(config, tokens.access_token, claims.sub)), ...claims };
  }

  return {
    async begin() {
      const challenge = {
        state: oidc.randomState(),
        nonce: oidc.randomNonce(),
        verifier: oidc.randomPKCECodeVerifier(),
      };
      const url = oidc.buildAuthorizationUrl(config, {
        redirect_uri: redirectUri,
        scope: options.oidcScopes || usualScopes,
        state: challenge.state,
        nonce: challenge.nonce,
        code_challenge: await oidc.calculatePKCECodeChallenge(challenge.verifier),
        code_challenge_method: 'S256',
      });
      return { url, challenge };
    },
    async finish(callback, challenge) {
      const claims = await claimsOf(callback, challenge).catch((error: unknown) => {
        throw new InputError(`the provider did not sign you in: ${causeOf(error)}`);
      });
      return personOf(claims, options);
    },
  };
}
