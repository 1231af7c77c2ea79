import { keepPreviousData, useQuery, type UseQueryOptions, type UseQueryResult } from '@tanstack/react-query';
import { useRef } from 'react';
import type { Problem } from '../api.ts';

const TOKEN = 'tiphys-token';
const TOKEN_CHECK_MS = 5000;
/** Long enough to fetch and render a large source. */
const PATIENCE_MS = 120_000;
/** The timeout of requests that are repeated every second or two. */
export const POLL_PATIENCE_MS = 6000;

/** `stopped` means that the console's own server does not answer. */
export interface Trouble {
  readonly kind: Problem['kind'] | 'stopped';
  readonly message: string;
}

export class ApiError extends Error implements Trouble {
  readonly kind: Trouble['kind'];

  constructor({ kind, message }: Trouble) {
    super(message);
    this.kind = kind;
  }
}

/** Whether a request was lost on its way, so that another try may well succeed. */
export function isOutage(trouble: Trouble | null): boolean {
  return trouble?.kind === 'stopped' || trouble?.kind === 'unreachable';
}

declare module '@tanstack/react-query' {
  interface Register {
    defaultError: ApiError;
  }
}

let token = localStorage.getItem(TOKEN) ?? '';

function authorized(value: string): Record<string, string> {
  return value === '' ? {} : { authorization: `Bearer ${encodeURIComponent(value)}` };
}

/**
 * Moves the token out of the address, so that a copied link does not carry it. It replaces the stored one, which
 * other tabs use, only if it works.
 */
export async function takeToken(): Promise<void> {
  const url = new URL(location.href);
  const offered = url.searchParams.get('token');
  addEventListener('storage', () => (token = localStorage.getItem(TOKEN) ?? ''));
  if (offered === null) return;
  url.searchParams.delete('token');
  history.replaceState(null, '', url);
  const init = { headers: authorized(offered), signal: AbortSignal.timeout(TOKEN_CHECK_MS) };
  const answer = await fetch('/api/token', init).catch(() => undefined);
  if (answer?.status === 401) return;
  token = offered;
  if (answer?.ok) localStorage.setItem(TOKEN, offered);
}

function silence(): ApiError {
  return new ApiError({ kind: 'stopped', message: `Nothing answers at ${location.host}.` });
}

/** `patienceMs` bounds the wait for the answer to begin. */
export async function send(
  path: string,
  init: RequestInit = {},
  patienceMs = PATIENCE_MS,
): Promise<Response> {
  const patience = new AbortController();
  const timer = setTimeout(() => patience.abort(), patienceMs);
  init.signal?.addEventListener('abort', () => patience.abort());
  const response = await fetch(`/api${path}`, {
    ...init,
    headers: authorized(token),
    signal: patience.signal,
  })
    .catch(() => Promise.reject(silence()))
    .finally(() => clearTimeout(timer));
  if (response.ok) return response;
  // An error from a proxy in front of the console is not a `Problem`.
  const problem = (await response.json().catch(() => ({}))) as Partial<Problem>;
  throw problem.kind && problem.message ? new ApiError(problem as Problem) : silence();
}

/** With a body, it is a POST. */
export async function ask<Answer>(path: string, body?: object, patienceMs?: number): Promise<Answer> {
  const response = await send(path, body && { method: 'POST', body: JSON.stringify(body) }, patienceMs);
  return (await response.json().catch(() => Promise.reject(silence()))) as Answer;
}

export function withQuery(path: string, query: Readonly<Record<string, string | undefined>>): string {
  const given = Object.entries(query).filter((entry): entry is [string, string] => entry[1] !== undefined);
  return given.length > 0 ? `${path}?${new URLSearchParams(given)}` : path;
}

/** Polls while the tab is visible. Unlike a stream, polling does not occupy one of the browser's six connections. */
export function useApi<Answer>(
  path: string,
  everyMs: number | false,
  options: Partial<UseQueryOptions<Answer>> = {},
): UseQueryResult<Answer> {
  return useQuery({
    queryKey: [path],
    queryFn: () => ask<Answer>(path, undefined, everyMs && everyMs <= 2000 ? POLL_PATIENCE_MS : undefined),
    refetchInterval: everyMs,
    ...options,
  });
}

/** Refetches when the key changes, and polls every `everyMs`, or less often if the answer is slow. */
export function useCostlyApi<Answer>(
  path: string,
  queryKey: readonly unknown[],
  everyMs: number,
): UseQueryResult<Answer> {
  const tookMs = useRef(0);
  return useApi<Answer>(path, false, {
    queryKey,
    async queryFn() {
      const startMs = Date.now();
      return ask<Answer>(path).finally(() => (tookMs.current = Date.now() - startMs));
    },
    refetchInterval: () => Math.max(everyMs, 5 * tookMs.current),
    placeholderData: keepPreviousData,
    gcTime: 0,
  });
}
