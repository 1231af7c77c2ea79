import type { Message, ServiceOptions, ServiceType } from '../formats.ts';
import type { Receiver } from '../message.ts';

/** Where a Slack message with some `groupingKey` was first posted. */
export interface Thread {
  readonly channel: string;
  readonly ts: string;
}

export interface Sending extends Receiver {
  readonly message: Message;
  /** The same at each try of one message. */
  readonly key: string;
  readonly thread?: Thread;
  readonly signal?: AbortSignal;
  /** By host name, from `argocd-tls-certs-cm`. */
  readonly certificates: Readonly<Record<string, string>>;
}

export type Sender<Type extends ServiceType> = (
  options: ServiceOptions<Type>,
  sending: Sending,
) => Promise<Thread | void>;

export const TIMEOUT_MS = 20_000;

/** Its message is safe to show: it holds no URL path, no credential and nothing from a response body. */
export class SendError extends Error {
  /** The receiver will never take this message, so trying again would only hold up the next. */
  readonly isFinal: boolean;
  /** The receiver asks for a pause this long. */
  readonly retryAfterMs: number | undefined;

  constructor(
    message: string,
    { isFinal = false, retryAfterMs }: { isFinal?: boolean; retryAfterMs?: number } = {},
  ) {
    super(message);
    this.isFinal = isFinal;
    this.retryAfterMs = retryAfterMs;
  }
}

/**
 * Parses a template's JSON, or returns undefined if it is invalid. Argo CD's catalog does not escape the error messages
 * that it puts in JSON, and a quote in one must not stop the notification.
 */
export function jsonOrNothing(text: string | undefined): unknown {
  try {
    return JSON.parse(text ?? '');
  } catch {
    return undefined;
  }
}
