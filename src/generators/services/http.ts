import { setTimeout } from 'node:timers/promises';
import { toJson } from '../../formats/json.ts';
import { type Answer, describeAnswer, isSuccess, retryAfterMs } from '../../http/answer.ts';
import { type HttpOptions, type HttpRequest, withHttp } from '../../http/client.ts';
import { parseUrl } from '../../http/url.ts';
import { InputError } from '../../messages/errors.ts';
import { forLackOf } from '../../messages/needs.ts';
import type { Context } from '../context.ts';

export interface ServiceOptions {
  readonly base: string;
  /** The headers include the token, so they are sent only to the origin of `base`. */
  readonly headers: Readonly<Record<string, string | undefined>>;
  readonly timeoutMs?: number;
  readonly ca?: string;
  readonly insecure?: boolean;
}

export type Query = Readonly<Record<string, string | undefined>>;

export interface Call {
  /** Path segments. Each is URL-encoded, so a name that contains `/`, `?` or `#` stays one segment. */
  readonly segments: readonly string[];
  readonly query?: Query;
  /** With a body, the request is a POST. */
  readonly body?: unknown;
}

/** Makes a call, and throws unless it succeeds. Errors never quote the response, which might echo a token. */
export type Service = (call: Call) => Promise<Answer>;

export class NotFoundError extends InputError {}

const DEFAULT_TIMEOUT_MS = 30_000;
const LARGEST_ANSWER_MIB = 32;
const MOST_TRIES = 3;
const RETRY_MS = 200;
const LONGEST_WAIT_MS = 5000;
const DEFAULT_RATE_LIMIT_MS = 60_000;
const LONGEST_RATE_LIMIT_MS = 3_600_000;
const ADVICE: Readonly<Record<number, string>> = {
  401: ' (the token is missing, wrong or expired)',
  403: ' (the token lacks a permission)',
  404: ' (it does not exist, or the token may not see it)',
};

function urlOf(base: string, { segments, query = {} }: Call): URL {
  const bad = segments.find((segment) => /^\.{0,2}$/.test(segment));
  if (bad !== undefined) throw new InputError(`"${bad}" cannot be a name or a part of a path`);
  const url = parseUrl(base);
  url.pathname = [url.pathname.replace(/\/$/, ''), ...segments.map(encodeURIComponent)].join('/');
  for (const [name, value] of Object.entries(query)) if (value) url.searchParams.set(name, value);
  return url;
}

/** How long the service asks us to wait, if this is a rate-limit response. */
function rateLimitMs(answer: Answer): number | undefined {
  const limit = (name: string): string | undefined =>
    answer.header(`x-ratelimit-${name}`) ?? answer.header(`ratelimit-${name}`);
  const [after, usedUp] = [answer.header('retry-after'), limit('remaining') === '0'];
  const hinted = after !== undefined || usedUp || /rate limit/i.test(String(answer.body));
  if (answer.status !== 429 && !(answer.status === 403 && hinted)) return undefined;
  const untilReset = usedUp ? Number(limit('reset')) * 1000 - Date.now() : NaN;
  const asked = after === undefined ? untilReset : retryAfterMs(answer);
  return Number.isNaN(asked)
    ? DEFAULT_RATE_LIMIT_MS
    : Math.min(Math.max(asked, RETRY_MS), LONGEST_RATE_LIMIT_MS);
}

function requestOf({ body }: Call, { headers }: ServiceOptions): HttpRequest {
  if (body === undefined) return { headers };
  return { method: 'POST', headers: { 'content-type': 'application/json', ...headers }, body: toJson(body) };
}

async function sendWithRetries(context: Context, send: () => Promise<Answer>): Promise<Answer> {
  for (let tries = 0; ;) {
    const answer = await send();
    if (isSuccess(answer)) {
      // Azure DevOps sends Retry-After with successful responses too, and blocks clients that ignore it.
      const pauseMs = Math.min(retryAfterMs(answer), LONGEST_WAIT_MS);
      if (pauseMs > 0) await setTimeout(pauseMs, undefined, { signal: context.sources.signal });
      return answer;
    }
    const { status } = answer;
    const limitMs = rateLimitMs(answer);
    const waitMs = limitMs ?? (status >= 500 ? RETRY_MS * 2 ** tries : Infinity);
    if (++tries < MOST_TRIES && waitMs <= LONGEST_WAIT_MS) {
      await setTimeout(waitMs, undefined, { signal: context.sources.signal });
      continue;
    }
    if (limitMs !== undefined) context.waitsMs.push(Math.max(limitMs, LONGEST_WAIT_MS));
    const reason = limitMs === undefined ? (ADVICE[status] ?? '') : ' (its rate limit is reached)';
    const Failure = status === 404 ? NotFoundError : Error;
    const need = [401, 403, 404].includes(answer.status) ? 'credentials' : 'network';
    throw forLackOf(need, new Failure(describeAnswer(answer) + reason));
  }
}

/** Runs `use` with a client for one service. Callers make their calls one at a time, as GitHub's guidelines ask. */
export async function withService<T>(
  context: Context,
  options: ServiceOptions,
  use: (service: Service) => Promise<T>,
): Promise<T> {
  const http: HttpOptions = {
    timeoutMs: options.timeoutMs ?? DEFAULT_TIMEOUT_MS,
    largestAnswerMib: LARGEST_ANSWER_MIB,
    signal: context.sources.signal,
    tlsFor: () => ({ ca: options.ca, insecure: options.insecure }),
    sameOriginOnly: true,
  };
  // Remember an outage or rate limit, or a matrix would call the service again for each of its rows.
  const outage = await context.once(['outage', options.base], (): { error?: Error } => ({}));
  const waits = context.waitsMs.length;
  try {
    return await withHttp(http, (send) =>
      use(async (call) => {
        const url = urlOf(options.base, call);
        return sendWithRetries(context, async () => {
          if (outage.error !== undefined) throw outage.error;
          return send(url, requestOf(call, options)).catch((error: Error) => {
            throw error instanceof InputError ? error : (outage.error = forLackOf('network', error));
          });
        });
      }),
    );
  } catch (error) {
    if (context.waitsMs.length > waits && error instanceof Error) outage.error = error;
    throw error;
  }
}
