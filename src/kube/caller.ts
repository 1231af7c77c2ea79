import { setTimeout as sleep } from 'node:timers/promises';
import { textAt } from '../formats/fields.ts';
import { fromJson, toJson } from '../formats/json.ts';
import type { Confidential } from '../messages/hide-values.ts';
import { confidentialIn } from '../model/confidential.ts';
import { createCredentials, type Credential } from './credentials.ts';
import type { Endpoint } from './endpoint.ts';
import { isTransient, KubeError, UnreachableError } from './errors.ts';
import { isFromAdmission, redact } from './redact.ts';
import { errorOfStatus } from './refusal.ts';
import { createRequestSlots } from './request-slots.ts';
import { type Answer, createTransport, type Exchange } from './transport.ts';
import type { ClientScope } from './types.ts';

const REQUESTS_AT_ONCE = 32;
const SLOW_REQUEST_MS = 1000;
/** A write that was queued for this long calls `beforeWrite` again, since its operation may have ended meanwhile. */
const GUARD_STALE_MS = 500;
const MOST_TRIES = 3;
const MOST_THROTTLED_TRIES = 6;
const LONGEST_RETRY_AFTER_MS = 5000;
const FIRST_BACKOFF_MS = 100;

export interface Call extends Pick<Exchange, 'method' | 'path' | 'accept' | 'contentType' | 'stream'> {
  readonly body?: unknown;
  /** True if sending it twice does no harm, so it may be retried when we cannot tell whether it arrived. */
  readonly repeatable: boolean;
  readonly writes: boolean;
  readonly silenceMs?: number;
  readonly onWarning?: (warning: string) => void;
}

export interface CallTimes {
  readonly requestTimeoutMs: number;
  /** The timeout for an exec credential plugin or an OIDC issuer. */
  readonly credentialTimeoutMs: number;
}

/** Sends a call with credentials and retries, and returns the parsed JSON or throws a typed error. */
export interface Caller {
  call(call: Call, scope: ClientScope): Promise<unknown>;
  close(): Promise<void>;
}

export function read(path: string, accept?: string): Call {
  return { method: 'GET', path, accept, repeatable: true, writes: false };
}

function parse(answer: Answer): unknown {
  try {
    return fromJson(answer.body);
  } catch {
    return undefined;
  }
}

/** The values to hide in a call's errors and warnings: those that it sent, and those of the `stored` object. */
function confidentialOf(call: Call, stored: unknown): Confidential {
  return confidentialIn([call.body, stored], () => /\/secrets(?:[/?]|$)/.test(call.path));
}

function reportWarnings(call: Call, answer: Answer, stored: unknown): void {
  const header = answer.headers['warning'];
  if (header === undefined || call.onWarning === undefined) return;
  const confidential = confidentialOf(call, stored);
  for (const [, text = ''] of String(header).matchAll(/299 \S+ "((?:[^"\\]|\\.)*)"/g))
    call.onWarning(redact(text.replace(/\\(.)/g, '$1'), confidential));
}

/** How long to wait before retrying. Undefined if the call must not be retried. */
function retryDelay(call: Call, error: unknown, tries: number): number | undefined {
  if (!isTransient(error) || call.stream !== undefined) return undefined;
  const backoff = FIRST_BACKOFF_MS * 2 ** (tries - 1) * (0.5 + Math.random());
  if (error instanceof KubeError && error.status === 429) {
    const asked = Math.min(error.retryAfterMs ?? 0, LONGEST_RETRY_AFTER_MS);
    return tries < MOST_THROTTLED_TRIES ? asked + backoff : undefined;
  }
  const code = error instanceof UnreachableError ? error.code : '';
  if (tries >= MOST_TRIES || code.includes('TIMEOUT') || code === 'CREDENTIALS') return undefined;
  return call.repeatable || code === 'ECONNREFUSED' ? backoff : undefined;
}

export function createCaller(endpoint: Endpoint, times: CallTimes): Caller {
  const credentials = createCredentials(endpoint, times.credentialTimeoutMs);
  const transport = createTransport(endpoint);
  const takeSlot = createRequestSlots(REQUESTS_AT_ONCE, SLOW_REQUEST_MS);

  async function exchange(call: Call, scope: ClientScope, credential: Credential): Promise<Answer> {
    const { signal, impersonate, impersonateGroups } = scope;
    const body = call.body === undefined ? undefined : toJson(call.body);
    const silenceMs = call.silenceMs ?? times.requestTimeoutMs;
    const guard = call.writes ? scope.beforeWrite : undefined;
    // The guard runs before a slot is taken, because it may make requests of its own.
    await guard?.();
    const queuedAt = performance.now();
    const freeSlot = call.stream ? undefined : await takeSlot();
    if (guard && performance.now() - queuedAt > GUARD_STALE_MS) {
      // Give up the slot and send without one. Queueing again would make the guard's new answer just as stale.
      freeSlot?.();
      await guard();
    }
    return transport
      .exchange({ ...call, body, signal, impersonate, impersonateGroups, silenceMs }, credential)
      .finally(freeSlot);
  }

  /**
   * Builds the error for a refused call. Validation and admission messages may quote stored values that the call did
   * not send, so the object is read in order to redact those too.
   */
  async function refusalOf(
    call: Call,
    scope: ClientScope,
    answer: Answer,
    credential: Credential,
  ): Promise<KubeError> {
    const status = parse(answer);
    const mayQuoteStored =
      !['GET', 'POST'].includes(call.method) &&
      (answer.status === 422 || isFromAdmission(textAt(status, 'message')));
    const again = mayQuoteStored
      ? await exchange(read(call.path.replace(/\?.*/, '')), { signal: scope.signal }, credential)
      : undefined;
    const stored = again?.status === 200 ? parse(again) : undefined;
    reportWarnings(call, answer, stored);
    const retryAfter = answer.headers['retry-after']?.toString();
    return errorOfStatus(answer.status, status, { retryAfter, confidential: confidentialOf(call, stored) });
  }

  async function tryOnce(call: Call, scope: ClientScope, mayRenew: boolean): Promise<unknown> {
    const credential = await credentials.current();
    const answer = await exchange(call, scope, credential);
    if (answer.status === 401 && mayRenew && credentials.drop(credential)) return tryOnce(call, scope, false);
    if (answer.status >= 300) throw await refusalOf(call, scope, answer, credential);
    if (call.stream !== undefined) return undefined;
    const value = parse(answer);
    reportWarnings(call, answer, value);
    if (value !== undefined) return value;
    if (call.accept === '*/*') return answer.body;
    throw new UnreachableError(
      `the answer of ${transport.server} is not JSON: is it an API server?`,
      'NOT_JSON',
    );
  }

  return {
    async call(call, scope) {
      for (let tries = 1; ; tries++) {
        try {
          return await tryOnce(call, scope, true);
        } catch (error) {
          const delay = retryDelay(call, error, tries);
          if (delay === undefined) throw error;
          await sleep(delay, undefined, { signal: scope.signal }).catch(() => scope.signal?.throwIfAborted());
        }
      }
    },
    close: () => transport.close(),
  };
}
