import { useQuery, useQueryClient, type UseQueryResult } from '@tanstack/react-query';
import { byUrgency } from '../../../operate/why/attention.ts';
import type { FleetRow, FleetUpdate } from '../../api.ts';
import { ask, POLL_PATIENCE_MS } from '../client.ts';

const KEY = ['fleet'];
const names = new Intl.Collator('en', { numeric: true });

export interface FleetState extends Omit<FleetUpdate, 'apps' | 'gone' | 'whole'> {
  /** The most urgent first. */
  readonly rows: readonly FleetRow[];
}

function merged(before: readonly FleetRow[], { whole, apps, gone }: FleetUpdate): readonly FleetRow[] {
  if (!whole && apps.length + gone.length === 0) return before;
  const replaced = new Set([...gone, ...apps.map(({ id }) => id)]);
  const kept = whole ? [] : before.filter(({ id }) => !replaced.has(id));
  return [...kept, ...apps].sort((a, b) => byUrgency(a, b) || names.compare(a.name, b.name));
}

/** Every app, kept up to date by asking each second for what has changed. */
export function useFleet(): UseQueryResult<FleetState> {
  const queries = useQueryClient();
  return useQuery({
    queryKey: KEY,
    async queryFn() {
      const before = queries.getQueryData<FleetState>(KEY);
      const path = `/fleet?since=${before?.version ?? ''}`;
      const update = await ask<FleetUpdate>(path, undefined, POLL_PATIENCE_MS);
      const { whole: _, apps: __, gone: ___, ...state } = update;
      return { ...state, rows: merged(before?.rows ?? [], update) };
    },
    refetchInterval: ({ state }) => (state.data?.listed === false ? 250 : 1000),
    structuralSharing: false,
  });
}
