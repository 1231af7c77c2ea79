import { STATUS_CODES } from 'node:http';
import { fieldAt } from '../../../formats/fields.ts';
import { type Answer, isSuccess, retryAfterMs } from '../../../http/answer.ts';
import { type HttpRequest, withHttp } from '../../../http/client.ts';
import { SendError, type Sending, TIMEOUT_MS } from './types.ts';

/**
 * A retry cannot help with these: the receiver rejects the message itself or, with 302, may already have acted on it. A
 * wrong login or path can be fixed while the message waits.
 */
const FINAL_STATUSES = new Set([302, 400, 413, 415, 422]);
/** A 302 is not followed. It often leads to a login page, whose 200 would count as a delivery. */
const FOLLOWED_STATUSES = new Set([301, 307, 308]);
/** The request was processed, and its result is elsewhere (RFC 9110). */
const SEE_OTHER = 303;

type Tls = { readonly insecureSkipVerify?: boolean };

function pauseAskedIn(answer: Answer): number | undefined {
  if (retryAfterMs(answer) > 0) return retryAfterMs(answer);
  // GitHub's primary limit.
  if (answer.header('x-ratelimit-remaining') === '0')
    return Number(answer.header('x-ratelimit-reset')) * 1000 - Date.now() || undefined;
  const isLimited = answer.status === 429 || (answer.status === 403 && answer.header('x-ratelimit-limit'));
  return isLimited ? 60_000 : undefined;
}

/** One request that must succeed. A webhook's path is often its credential, so an error names only the host. */
export async function exchange(
  tls: Tls,
  sending: Sending,
  address: string,
  request: HttpRequest,
): Promise<Answer> {
  if (!/^https?:\/\//i.test(address) || !URL.canParse(address))
    throw new SendError('its URL is not an HTTP or HTTPS URL');
  const url = new URL(address);
  const options = {
    timeoutMs: TIMEOUT_MS,
    largestAnswerMib: 16,
    signal: sending.signal,
    // Any header may be a credential, so none goes to another origin.
    followsRedirect: (status: number, to: URL) => FOLLOWED_STATUSES.has(status) && to.origin === url.origin,
    tlsFor: () => ({ insecure: tls.insecureSkipVerify, extraCa: sending.certificates[url.hostname] }),
  };
  const answer = await withHttp(options, (send) => send(url, request)).catch((error: unknown) => {
    sending.signal?.throwIfAborted();
    const code = fieldAt(error, 'cause', 'code');
    const cause = typeof code === 'string' ? code : 'a timeout, a redirect loop or too large a body';
    throw new SendError(`${url.host} gave no usable answer (${cause})`);
  });
  if (isSuccess(answer) || answer.status === SEE_OTHER) return answer;
  const hint = answer.header('location')
    ? ": set the service's URL to the address that takes the message"
    : '';
  throw new SendError(
    `${url.host} answered ${answer.status} ${STATUS_CODES[answer.status] ?? ''}`.trim() + hint,
    {
      isFinal: FINAL_STATUSES.has(answer.status),
      retryAfterMs: pauseAskedIn(answer),
    },
  );
}

/** A `fetch` for Slack's and GitHub's client libraries, so that they use our proxy settings, certificates and limits. */
export function fetchFor(
  tls: Tls,
  sending: Sending,
): (url: string | URL, request?: object) => Promise<Response> {
  return async (url, { method, headers, body }: HttpRequest = {}) => {
    const answer = await exchange(tls, sending, String(url), { method, headers, body });
    return new Response(answer.body.toString() || null, { headers: { 'content-type': 'application/json' } });
  };
}
