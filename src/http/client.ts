import { pipeline, type Readable } from 'node:stream';
import { createGunzip } from 'node:zlib';
import { type Dispatcher, EnvHttpProxyAgent, request } from 'undici';
import { formatDuration } from '../formats/duration.ts';
import { hideUrlCredentials, InputError, messageOf } from '../messages/errors.ts';
import type { Answer } from './answer.ts';
import { secureContextOf, type Trust } from './trust.ts';
import { parseUrl, placeOf } from './url.ts';

export interface TlsOptions extends Trust {
  readonly insecure?: boolean;
}

export interface HttpOptions {
  /** The timeout of one request, including the response body. */
  readonly timeoutMs: number;
  /** The longest that the server may send nothing. */
  readonly silenceMs?: number;
  readonly largestAnswerMib: number;
  readonly signal?: AbortSignal;
  readonly tlsFor?: (url: URL) => TlsOptions;
  /** If absent, `HTTPS_PROXY`, `HTTP_PROXY` and `NO_PROXY` apply. */
  readonly proxy?: { readonly url: string; readonly noProxy: string };
  /** A redirect to another origin is an error. */
  readonly sameOriginOnly?: boolean;
  /** If it returns false, the redirect is the answer. */
  readonly followsRedirect?: (status: number, to: URL) => boolean;
}

export interface HttpRequest {
  readonly method?: string;
  /**
   * `authorization` is dropped on a redirect to another origin. With `accept-encoding: gzip`, the answer is
   * decompressed.
   */
  readonly headers?: Readonly<Record<string, string | undefined>>;
  readonly body?: string;
}

/** Follows redirects, and returns the last answer whatever its status. */
export type Send = (url: URL, request?: HttpRequest) => Promise<Answer>;

const MOST_REDIRECTS = 10;

function openDispatcher(url: URL, { tlsFor, proxy, silenceMs = 0 }: HttpOptions): Dispatcher {
  const { insecure, ...identity } = tlsFor?.(url) ?? {};
  const secureContext = url.protocol === 'https:' ? secureContextOf(identity) : undefined;
  const tls = { secureContext, rejectUnauthorized: insecure !== true };
  return new EnvHttpProxyAgent({
    ...(proxy && { httpProxy: proxy.url, httpsProxy: proxy.url, noProxy: proxy.noProxy }),
    connect: tls,
    requestTls: tls,
    headersTimeout: silenceMs,
    bodyTimeout: silenceMs,
  });
}

async function exchange(
  url: URL,
  { method = 'GET', headers, body }: HttpRequest,
  dispatcher: Dispatcher,
  options: HttpOptions,
): Promise<Answer> {
  const deadline = AbortSignal.timeout(options.timeoutMs);
  const signal = options.signal ? AbortSignal.any([options.signal, deadline]) : deadline;
  const place = placeOf(url);
  try {
    const allHeaders = { 'user-agent': 'tiphys', ...headers };
    const response = await request(url, { method, headers: allHeaders, body, dispatcher, signal });
    const header = (name: string): string | undefined => response.headers[name]?.toString();
    const chunks: Buffer[] = [];
    let bytes = 0;
    // Some servers label a .tgz file as gzip-encoded, so decompress only if we asked for gzip.
    const isPacked =
      headers?.['accept-encoding'] === 'gzip' &&
      header('content-encoding') === 'gzip' &&
      response.statusCode === 200;
    const content: Readable = isPacked
      ? pipeline(response.body, createGunzip(), () => undefined)
      : response.body;
    for await (const chunk of content as AsyncIterable<Buffer>) {
      bytes += chunk.length;
      if (Math.max(bytes, Number(header('content-length') ?? 0)) > options.largestAnswerMib * 2 ** 20)
        throw new InputError(`${place} is larger than ${options.largestAnswerMib} MiB`);
      chunks.push(chunk);
    }
    return { place, status: response.statusCode, header, body: Buffer.concat(chunks) };
  } catch (error) {
    options.signal?.throwIfAborted();
    if (error instanceof InputError) throw error;
    if (deadline.aborted)
      throw new Error(`${place} did not answer within ${formatDuration(options.timeoutMs)}`);
    const cause = messageOf(error instanceof AggregateError ? error.errors[0] : error);
    throw new Error(`${place} cannot be reached: ${hideUrlCredentials(cause)}`, { cause: error });
  }
}

/** Calls `use` with an HTTP client, and closes its connections afterwards. For Kubernetes API servers, see src/kube. */
export async function withHttp<Result>(
  options: HttpOptions,
  use: (send: Send) => Promise<Result>,
): Promise<Result> {
  const dispatchers = new Map<string, Dispatcher>();

  const send: Send = async (first, given = {}) => {
    let url = first;
    for (let redirects = 0; redirects <= MOST_REDIRECTS; redirects++) {
      const dispatcher = dispatchers.get(url.origin) ?? openDispatcher(url, options);
      dispatchers.set(url.origin, dispatcher);
      const headers =
        url.origin === first.origin ? given.headers : { ...given.headers, authorization: undefined };
      const answer = await exchange(url, { ...given, headers }, dispatcher, options);
      const location = answer.header('location');
      if (answer.status < 300 || answer.status >= 400 || location === undefined) return answer;
      url = parseUrl(location, url);
      if (options.followsRedirect?.(answer.status, url) === false) return answer;
      if (options.sameOriginOnly && url.origin !== first.origin)
        throw new InputError(`${answer.place} redirects to another server, ${url.origin}`);
    }
    throw new Error(`${placeOf(first)}: more than ${MOST_REDIRECTS} redirects`);
  };

  try {
    return await use(send);
  } finally {
    await Promise.all([...dispatchers.values()].map((dispatcher) => dispatcher.destroy()));
  }
}
