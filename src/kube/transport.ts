import { gunzipSync } from 'node:zlib';
import type { Dispatcher } from 'undici';
import { formatDuration } from '../formats/duration.ts';
import { hideUrlCredentials } from '../messages/errors.ts';
import { openConnections } from './connections.ts';
import type { Credential } from './credentials.ts';
import { type Endpoint, impersonationHeaders } from './endpoint.ts';
import { UnreachableError } from './errors.ts';

const LARGEST_ANSWER = 400 * 1024 * 1024;

export interface Exchange {
  readonly method: string;
  readonly path: string;
  readonly accept?: string;
  readonly contentType?: string;
  readonly body?: string;
  readonly impersonate?: string;
  readonly impersonateGroups?: readonly string[];
  readonly signal?: AbortSignal;
  /** The longest wait for the response to begin, and then between its chunks. */
  readonly silenceMs: number;
  /** Receives the body of a successful response as it arrives. */
  readonly stream?: { readonly onOpen: () => void; readonly onData: (chunk: Buffer) => void };
}

export interface Answer {
  readonly status: number;
  readonly headers: Readonly<Record<string, string | string[] | undefined>>;
  readonly body: string;
}

/** Sends single HTTP requests to an API server, with no retries. */
export interface Transport {
  /** The server's URL, without credentials. */
  readonly server: string;
  exchange(request: Exchange, credential: Credential): Promise<Answer>;
  close(): Promise<void>;
}

export function createTransport(endpoint: Endpoint): Transport {
  const connections = openConnections(endpoint);
  const { origin, pathname, hostname } = connections.url;
  const prefix = pathname.replace(/(?<!\/)\/+$/, '');
  const server = origin + prefix;
  const compress = !endpoint.disableCompression && !['127.0.0.1', 'localhost', '[::1]'].includes(hostname);

  function headersOf(request: Exchange, credential: Credential): string[] {
    const headers = ['accept', request.accept ?? 'application/json', 'user-agent', 'tiphys'];
    if (credential.authorization) headers.push('authorization', credential.authorization);
    if (request.body !== undefined) headers.push('content-type', request.contentType ?? 'application/json');
    if (compress && request.stream === undefined) headers.push('accept-encoding', 'gzip');
    const as = request.impersonate
      ? { user: request.impersonate, groups: request.impersonateGroups }
      : endpoint.impersonate;
    return as === undefined ? headers : [...headers, ...impersonationHeaders(as)];
  }

  function unreachable(error: unknown): UnreachableError {
    const { code = '', message } = error as NodeJS.ErrnoException;
    return new UnreachableError(`cannot reach ${server}: ${hideUrlCredentials(message) || code}`, code);
  }

  // Uses undici's low-level handler API, which creates no stream, extra promise or AbortController per request.
  function exchange(request: Exchange, credential: Credential): Promise<Answer> {
    const { signal, stream, method, body } = request;
    return new Promise((resolve, reject) => {
      signal?.throwIfAborted();
      const dispatcher = connections.dispatcher(stream ? 'watch' : 'request', credential);
      const chunks: Buffer[] = [];
      let size = 0;
      let head: Omit<Answer, 'body'> = { status: 0, headers: {} };
      let controller: Dispatcher.DispatchController | undefined;
      let failure: Error | undefined;

      const release = (): void => {
        clearTimeout(timer);
        signal?.removeEventListener('abort', onAbort);
      };
      const fail = (error: Error): void => {
        if (failure !== undefined) return;
        failure = error;
        release();
        reject(error);
        controller?.abort(error);
      };
      const onAbort = (): void => fail(signal?.reason as Error);
      const timer = setTimeout(() => {
        fail(
          new UnreachableError(`no answer from ${server} in ${formatDuration(request.silenceMs)}`, 'TIMEOUT'),
        );
      }, request.silenceMs);
      signal?.addEventListener('abort', onAbort);

      // Without `reset: false`, undici closes the connection after each DELETE with a body.
      const options = { origin, method, body, path: prefix + request.path, blocking: false, reset: false };
      dispatcher.dispatch(
        { ...options, headers: headersOf(request, credential) },
        {
          onRequestStart(started) {
            controller = started;
            // A request that timed out or was aborted while queued must not be sent late.
            if (failure !== undefined) started.abort(failure);
            else timer.refresh();
          },
          onResponseStart(_, status, headers) {
            head = { status, headers };
            if (status === 200) stream?.onOpen();
          },
          onResponseData(_, chunk) {
            timer.refresh();
            if (stream !== undefined && head.status === 200) return stream.onData(chunk);
            size += chunk.length;
            if (size > LARGEST_ANSWER)
              return fail(new Error(`an answer of ${server} is larger than 400 MiB`));
            chunks.push(chunk);
          },
          onResponseEnd() {
            release();
            const bytes = chunks.length === 1 && chunks[0] ? chunks[0] : Buffer.concat(chunks);
            try {
              const zipped = head.headers['content-encoding'] === 'gzip';
              const plain = zipped ? gunzipSync(bytes, { maxOutputLength: LARGEST_ANSWER }) : bytes;
              resolve({ ...head, body: plain.toString() });
            } catch (error) {
              reject(unreachable(error));
            }
          },
          onResponseError(_, error) {
            controller = undefined;
            fail(unreachable(error));
          },
        },
      );
    });
  }

  return { server, exchange, close: () => connections.close() };
}
