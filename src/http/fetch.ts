import { withHttp } from './client.ts';
import { parseUrl } from './url.ts';

interface FetchOptions {
  readonly method: string;
  readonly headers: Record<string, string>;
  readonly body?: unknown;
  readonly signal?: AbortSignal;
}

const PASSED_ON = ['content-type', 'www-authenticate'];

/** A `fetch` for libraries that send forms and JSON. Node's own ignores `HTTPS_PROXY` and `SSL_CERT_FILE`. */
export async function fetchThroughOurClient(
  url: string,
  { method, headers, body, signal }: FetchOptions,
): Promise<Response> {
  const options = { timeoutMs: 30_000, largestAnswerMib: 10, sameOriginOnly: true, signal };
  const text = typeof body === 'string' || body instanceof URLSearchParams ? body.toString() : undefined;
  const answer = await withHttp(options, (send) => send(parseUrl(url), { method, headers, body: text }));
  const kept = PASSED_ON.flatMap((name) => (answer.header(name) ? [[name, answer.header(name) ?? '']] : []));
  return new Response(answer.body.length > 0 ? new Uint8Array(answer.body) : null, {
    status: answer.status,
    headers: kept,
  });
}
