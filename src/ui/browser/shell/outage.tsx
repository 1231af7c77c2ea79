import type { UseQueryResult } from '@tanstack/react-query';
import { Unplug } from 'lucide-react';
import { type ReactNode, useEffect, useState } from 'react';
import type { FleetState } from '../fleet/data.ts';

/** The fleet is polled each second, so older data means a hidden tab or a hanging request. */
const OLD_AFTER_MS = 7000;

export interface Oldness {
  readonly title: string;
  readonly cause: string;
}

function useIsOld(sinceMs: number): boolean {
  const [expiredMs, setExpiredMs] = useState<number>();
  useEffect(() => {
    const timer = setTimeout(() => setExpiredMs(sinceMs), sinceMs + OLD_AFTER_MS - Date.now());
    return () => clearTimeout(timer);
  }, [sinceMs]);
  return expiredMs === sinceMs;
}

/** Why what the page shows may be old, if it may. */
export function useOldness({ data, error, dataUpdatedAt }: UseQueryResult<FleetState>): Oldness | undefined {
  const isOld = useIsOld(dataUpdatedAt);
  if (data === undefined) return undefined;
  const title = 'Disconnected. What you see may be old.';
  if (error?.kind === 'stopped') return { title, cause: 'The console has stopped, or does not answer.' };
  if (!data.listed) return undefined;
  const trouble = error ?? data.problem;
  if (trouble) return { title, cause: trouble.message };
  if (isOld) return { title, cause: 'Waiting for the console to answer.' };
  return data.staleness === undefined ? undefined : { title: 'A worker is missing.', cause: data.staleness };
}

export function Outage({ title, cause }: Oldness): ReactNode {
  return (
    <p className="outage" role="alert">
      <Unplug aria-hidden />
      <b>{title}</b> <span>{cause}</span>
    </p>
  );
}
