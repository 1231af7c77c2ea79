import type { RequestOptions } from 'node:https';
import { KubeConfig } from '@kubernetes/client-node';
import { textAt } from '../formats/fields.ts';
import { messageOf } from '../messages/errors.ts';
import type { Endpoint } from './endpoint.ts';
import { UnreachableError } from './errors.ts';
import { askProgram, type ExecProvider } from './exec-credentials.ts';
import { oidcTokens } from './oidc.ts';

export interface Credential {
  /** The value of the `Authorization` header. */
  readonly authorization: string | undefined;
  readonly tls: Pick<RequestOptions, 'ca' | 'cert' | 'key' | 'servername' | 'rejectUnauthorized'>;
}

export interface Credentials {
  /** The credential, cached for all requests until it expires or the server refuses it. */
  current(): Promise<Credential>;
  /** Forgets a credential that the server refused. Returns true if `current` may now give a different one. */
  drop(refused: Credential): boolean;
}

/** A credential from an exec plugin or an OIDC issuer. */
interface Issued {
  readonly token?: string | null;
  readonly cert?: string | null;
  readonly key?: string | null;
  /** NaN if it does not expire. */
  readonly expiresAt: number;
}

/** Token files and certificates are rotated on disk, so they are read again this often. */
const FILE_LIFE_MS = 60_000;
const RENEW_EARLY_MS = 30_000;
/** A failure is cached this long, so that a hundred waiting requests do not each start the failing plugin. */
const FAILURE_LIFE_MS = 2000;

function issuerOf({ cluster, user, file }: Endpoint, timeoutMs: number): (() => Promise<Issued>) | undefined {
  if (file !== undefined && textAt(user.authProvider, 'name') === 'oidc')
    return oidcTokens(user.name, file, timeoutMs);
  if (!user.exec) return undefined;
  return async () => {
    const status = await askProgram(user.exec as ExecProvider, cluster, timeoutMs);
    const { token, clientCertificateData: cert, clientKeyData: key } = status;
    return { token, cert, key, expiresAt: Date.parse(status.expirationTimestamp ?? '') };
  };
}

async function credentialOf({ cluster, user }: Endpoint, issued: Issued | undefined): Promise<Credential> {
  const config = new KubeConfig();
  // The library also builds an HTTP agent, which we do not use. These overrides keep it from rejecting a proxy or plain
  // HTTP while it does so.
  config.loadFromClusterAndUser(
    { ...cluster, server: 'https:', proxyUrl: undefined },
    issued ? { ...user, exec: undefined, authProvider: undefined, token: issued.token ?? undefined } : user,
  );
  const options: RequestOptions = {};
  await config.applyToHTTPSOptions(options);
  const { auth, headers, ca, cert, key, servername, rejectUnauthorized = true } = options;
  const bearer = textAt(headers, 'Authorization').replace(/\s+/, ' ').trim();
  return {
    authorization: bearer || (auth ? `Basic ${Buffer.from(auth).toString('base64')}` : undefined),
    tls: {
      ca,
      cert: issued?.cert ?? cert,
      key: issued?.key ?? key,
      rejectUnauthorized,
      ...(servername && { servername }),
    },
  };
}

export function createCredentials(endpoint: Endpoint, timeoutMs: number): Credentials {
  const issue = issuerOf(endpoint, timeoutMs);
  const { authProvider, certFile } = endpoint.user;
  let answer: Promise<Credential> | undefined;
  let held: Credential | undefined;
  let goodUntil = 0;

  async function renew(): Promise<Credential> {
    held = undefined;
    goodUntil = Infinity;
    try {
      const issued = await issue?.();
      held = await credentialOf(endpoint, issued);
      const left = (issued?.expiresAt ?? Date.now() + FILE_LIFE_MS + RENEW_EARLY_MS) - Date.now();
      goodUntil = Number.isNaN(left) ? Infinity : Date.now() + Math.max(left - RENEW_EARLY_MS, left / 2);
      return held;
    } catch (error) {
      goodUntil = Date.now() + FAILURE_LIFE_MS;
      if (error instanceof UnreachableError) throw error;
      throw new UnreachableError(`cannot load the cluster's credentials: ${messageOf(error)}`, 'CREDENTIALS');
    }
  }

  return {
    current() {
      if (answer === undefined || Date.now() >= goodUntil) answer = renew();
      return answer;
    },
    drop(refused) {
      if (refused === held) goodUntil = 0;
      return Boolean(issue ?? authProvider ?? certFile);
    },
  };
}
