import { type Answer, describeAnswer, isSuccess, retryAfterMs } from '../../http/answer.ts';
import { type HttpOptions, type HttpRequest, withHttp } from '../../http/client.ts';
import { parseUrl, placeOf } from '../../http/url.ts';
import { InputError } from '../../messages/errors.ts';
import { forLackOf } from '../../messages/needs.ts';
import type { Credentials } from './credentials.ts';
import { requireOnline } from './permissions.ts';
import type { Job } from '../job.ts';
import { LIMITS } from '../limits.ts';

export interface SourceRequest {
  readonly method?: 'GET' | 'HEAD' | 'POST';
  /** Only their TLS and proxy settings are used. The login goes in `authorization`. */
  readonly credentials?: Credentials;
  readonly authorization?: string;
  readonly accept?: string;
  readonly headers?: HttpRequest['headers'];
  readonly body?: string;
}

const LONGEST_PAUSE_MS = 3_600_000;

/** Sends one HTTP request to a source's server. After a `Retry-After`, requests fail at once until that time. */
export async function send(job: Job, address: string, request: SourceRequest): Promise<Answer> {
  const { method, body, credentials, authorization, accept = '*/*' } = request;
  const url = parseUrl(address);
  requireOnline(job, placeOf(url));
  // Rate limits apply per login, so a pause for one project's login must not hold up another's.
  const pauseKey = `${url.origin} ${credentials?.origin}`;
  const pause = job.workspace.pauses.get(pauseKey);
  if (pause !== undefined) throw forLackOf('network', new Error(pause));
  const proxy = credentials?.proxy;
  if (proxy !== undefined && !URL.canParse(proxy))
    throw new InputError(`${placeOf(url)}: the proxy in its Secret is not a URL`);
  const options: HttpOptions = {
    timeoutMs: LIMITS.transferMs,
    silenceMs: LIMITS.lookupMs,
    largestAnswerMib: LIMITS.downloadBytes / 2 ** 20,
    signal: job.caller.signal,
    proxy: proxy ? { url: proxy, noProxy: credentials?.noProxy ?? '' } : undefined,
    tlsFor({ hostname }) {
      return {
        extraCa: job.caller.access.certificates?.[hostname],
        cert: credentials?.tlsClientCertData,
        key: credentials?.tlsClientCertKey,
        insecure: credentials?.insecure,
      };
    },
  };
  const headers = { ...request.headers, authorization, accept };
  const answer = await withHttp(options, (ask) => ask(url, { method, headers, body })).catch(
    (error: unknown) => {
      throw error instanceof InputError ? error : forLackOf('network', error);
    },
  );
  const ttl = Math.min(retryAfterMs(answer), LONGEST_PAUSE_MS);
  if (ttl > 0 && [429, 503].includes(answer.status)) {
    const until = new Date(Date.now() + ttl).toISOString();
    job.workspace.pauses.set(pauseKey, `${describeAnswer(answer)}, and asked us to wait until ${until}`, {
      ttl,
    });
  }
  return answer;
}

export function requireSuccess(answer: Answer, subject: string): Answer {
  if (isSuccess(answer)) return answer;
  const message = `${subject}: ${describeAnswer(answer)}`;
  if (answer.status === 404) throw new InputError(message);
  throw [401, 403].includes(answer.status)
    ? forLackOf('credentials', new InputError(message))
    : forLackOf('network', new Error(message));
}
