import { joinApiVersion } from '../model/object.ts';
import type { KindRef } from './types.ts';

export interface StatusCause {
  readonly reason: string;
  readonly field: string;
  readonly message: string;
}

export interface Refusal {
  readonly status: number;
  readonly reason: string;
  readonly message: string;
  readonly causes?: readonly StatusCause[];
  /** The object named in the Status's `details`, if any. */
  readonly subject?: { readonly kind: string; readonly name: string };
  readonly retryAfterMs?: number;
}

/** The API server refused a request. Values that it quoted have been redacted from the message and the causes. */
export class KubeError extends Error {
  override readonly name: string = 'KubeError';
  readonly status: number;
  readonly reason: string;
  readonly causes: readonly StatusCause[];
  readonly subject: Refusal['subject'];
  readonly retryAfterMs: number | undefined;

  constructor(refusal: Refusal) {
    super(refusal.message);
    this.status = refusal.status;
    this.reason = refusal.reason;
    this.causes = refusal.causes ?? [];
    this.subject = refusal.subject;
    this.retryAfterMs = refusal.retryAfterMs;
  }
}

/** The cluster does not serve this kind, according to a fresh discovery. */
export class UnknownKindError extends Error {
  override readonly name: string = 'UnknownKindError';
  readonly kind: KindRef;

  constructor({ group, version, kind }: KindRef) {
    const where = version === undefined ? group || 'the core group' : joinApiVersion(group, version);
    super(`the cluster does not serve the kind ${kind} in ${where}: is its CRD installed?`);
    this.kind = { group, version, kind };
  }
}

/**
 * The API server gave no answer: the network or TLS failed, the request timed out, or credentials could not be loaded.
 */
export class UnreachableError extends Error {
  override readonly name: string = 'UnreachableError';
  /** Node's or undici's error code, or one of ours, such as `TIMEOUT` or `CREDENTIALS`. */
  readonly code: string;

  constructor(message: string, code: string) {
    super(message);
    this.code = code;
  }
}

/** Messages for a manifest that does not fit its schema. They come with status 500, but a retry cannot succeed. */
const MANIFEST_FAULT =
  /failed to create typed (?:patch|live) object|failed to convert (?:new|live) object|field not declared in schema|duplicate entries for key|cannot unmarshal|illegal base64|unrecognized type|quantities must match|does not contain declared merge key/;

/** A precondition failed: the object has changed, or was deleted and created again. */
export function isConflict(error: unknown): boolean {
  return error instanceof KubeError && error.status === 409 && error.reason !== 'AlreadyExists';
}

export function isAlreadyExists(error: unknown): boolean {
  return error instanceof KubeError && error.reason === 'AlreadyExists';
}

/** The object, or the namespace to create it in, does not exist. */
export function isNotFound(error: unknown): boolean {
  return error instanceof KubeError && error.status === 404;
}

export function isForbidden(error: unknown): boolean {
  return error instanceof KubeError && error.status === 403;
}

/** Whether the same request may succeed later, unchanged. */
export function isTransient(error: unknown): boolean {
  if (error instanceof UnreachableError) return true;
  if (!(error instanceof KubeError)) return false;
  if (error.status === 500) return !MANIFEST_FAULT.test(error.message);
  return error.status === 429 || error.status > 501;
}

/**
 * Whether the error concerns one resource and not the whole cluster: for example, a permission is missing, or a webhook
 * or an aggregated API is down.
 */
export function isAboutResource(error: unknown): error is KubeError {
  return error instanceof KubeError && error.status !== 401 && error.status !== 429;
}
