import { STATUS_CODES } from 'node:http';

export interface Answer {
  /** The URL that answered, after redirects. It has no login or query, so it is safe in a message. */
  readonly place: string;
  readonly status: number;
  readonly body: Buffer;
  header(name: string): string | undefined;
}

export function isSuccess({ status }: Answer): boolean {
  return status >= 200 && status < 300;
}

/** Describes an answer by its status. The body is left out, because it might echo a token. */
export function describeAnswer({ place, status }: Answer): string {
  return `${place} answered ${status} ${STATUS_CODES[status] ?? ''}`.trim();
}

/** The wait that `Retry-After` asks for, as seconds or as a date. Zero without that header. */
export function retryAfterMs(answer: Answer): number {
  const value = answer.header('retry-after')?.trim() ?? '';
  const wait = /^\d+$/.test(value) ? Number(value) * 1000 : Date.parse(value) - Date.now();
  return wait > 0 ? wait : 0;
}

export function jsonOf({ body, place }: Answer): unknown {
  try {
    return JSON.parse(new TextDecoder().decode(body));
  } catch {
    throw new Error(`${place} did not answer with JSON`);
  }
}
