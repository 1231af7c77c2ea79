import { matchGlob } from '../model/glob.ts';
import type { GroupKind } from '../model/object.ts';
import type { KindFilter, Settings } from '../model/settings.ts';

/** Kinds that change all the time and that nobody deploys. */
const ALWAYS_EXCLUDED: readonly KindFilter[] = [
  { apiGroups: ['events.k8s.io', 'metrics.k8s.io'], kinds: [], clusters: [] },
  { apiGroups: [''], kinds: ['Event'], clusters: [] },
  { apiGroups: ['coordination.k8s.io'], kinds: ['Lease'], clusters: [] },
];

function admits(patterns: readonly string[], text: string): boolean {
  return patterns.length === 0 || patterns.some((pattern) => matchGlob(pattern, text));
}

/** Whether a kind is neither watched nor synced on a cluster. An exclusion wins over an inclusion. */
export function isExcluded(
  settings: Pick<Settings, 'exclusions' | 'inclusions'>,
  { group, kind }: GroupKind,
  server: string,
): boolean {
  const onCluster = (filter: KindFilter): boolean => admits(filter.clusters, server);
  const names = ({ apiGroups, kinds }: KindFilter): boolean =>
    admits(apiGroups, group) && (kinds.length === 0 || kinds.includes('*') || kinds.includes(kind));
  if ([...ALWAYS_EXCLUDED, ...settings.exclusions].filter(onCluster).some(names)) return true;
  const inclusions = settings.inclusions.filter(onCluster);
  return inclusions.length > 0 && !inclusions.some(names);
}
