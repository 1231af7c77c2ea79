import { bufferFromFileOrString } from '@kubernetes/client-node';
import * as oidc from 'openid-client';
import { describeAnswer, isSuccess } from '../http/answer.ts';
import { type Send, withHttp } from '../http/client.ts';
import { parseUrl } from '../http/url.ts';
import { messageOf } from '../messages/errors.ts';

/** The `config` of an `oidc` auth-provider. */
export type Settings = Readonly<Record<string, string | undefined>>;

export interface Tokens {
  readonly id_token: string;
  readonly refresh_token: string;
}

/**
 * Uses our HTTP client, which knows the issuer's CA and the proxy. An error's body is dropped: it may echo the token.
 */
function fetchWith(send: Send): oidc.CustomFetch {
  return async (url, { method, headers, body }) => {
    const form = body instanceof URLSearchParams ? body.toString() : undefined;
    const answer = await send(parseUrl(url), { method, headers, body: form });
    if (!isSuccess(answer)) throw new Error(describeAnswer(answer));
    return new Response(answer.body.toString(), { headers: { 'content-type': 'application/json' } });
  };
}

/**
 * Sends the client secret in the form if the issuer allows it, because some issuers decode Basic credentials wrongly.
 */
function loginWith(secret: string | undefined): oidc.ClientAuth {
  return (server, ...rest) => {
    const takesForm = server.token_endpoint_auth_methods_supported?.includes('client_secret_post');
    const withSecret = takesForm ? oidc.ClientSecretPost : oidc.ClientSecretBasic;
    return (secret ? withSecret(secret) : oidc.None())(server, ...rest);
  };
}

/**
 * Gets new tokens with openid-client. The Kubernetes client's own refresh fails to start in version 1.4.0, and supports
 * neither the client secret nor the issuer's CA.
 */
export function refresh(settings: Settings, refreshToken: string, timeoutMs: number): Promise<Tokens> {
  const { 'idp-issuer-url': issuer = '', 'client-id': id = '', 'client-secret': secret } = settings;
  const ca = bufferFromFileOrString(
    settings['idp-certificate-authority'],
    settings['idp-certificate-authority-data'],
  );
  const options = {
    timeoutMs,
    largestAnswerMib: 1,
    sameOriginOnly: true,
    tlsFor: () => ({ ca: ca?.toString() }),
  };
  return withHttp(options, async (send) => {
    const url = parseUrl(`${issuer.replace(/\/$/, '')}/.well-known/openid-configuration`);
    const config = await oidc.discovery(url, id, undefined, loginWith(secret), {
      [oidc.customFetch]: fetchWith(send),
      execute: url.protocol === 'http:' ? [oidc.allowInsecureRequests] : [],
    });
    const { id_token, refresh_token = refreshToken } = await oidc.refreshTokenGrant(config, refreshToken);
    if (id_token === undefined) throw new Error(`${issuer} gave no id_token`);
    return { id_token, refresh_token };
  }).catch((error: unknown) => {
    const cause = error instanceof oidc.ClientError && error.cause instanceof Error ? error.cause : error;
    throw new Error(`the OIDC token cannot be refreshed: ${messageOf(cause)}`);
  });
}
