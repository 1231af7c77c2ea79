import type { HealthStatus, ResourceStatus, SyncStatus } from '../../../model/application.ts';
import type { KubeObject, VersionedKey } from '../../../model/object.ts';
import { fieldAt, isRecord, listAt } from '../../../formats/fields.ts';
import type { Problem } from '../../../state/conditions.ts';
import { shareInAppHealth, worstHealth } from '../../health/rules/index.ts';
import { networkingOf } from '../../tree/rules/networking.ts';

const MOST_SUMMARY_ITEMS = 100;

/** What a refresh found out about one resource. */
export interface Finding {
  /** The resource's entry in `status.resources`. */
  readonly resource: ResourceStatus;
  /** Whether the resource makes the app OutOfSync. */
  readonly differs: boolean;
  /** Whether a sync with pruning enabled could remove the difference. */
  readonly mendable: boolean;
  /** The health that counts towards the app's health. Absent if the resource has none or is ignored. */
  readonly health?: HealthStatus;
  /** The time at which the health changes even if the object does not. */
  readonly healthChangesAtMs?: number;
  /** True for a CronJob whose last run predates the last sync. */
  readonly healthPredatesSync?: boolean;
  readonly exists: boolean;
  readonly unreadable?: boolean;
  readonly problems?: readonly Problem[];
  readonly images?: readonly string[];
  readonly urls?: readonly string[];
}

/** Builds a `status.resources` entry as Argo CD does, with empty fields omitted. */
export function entryOf({ group, version, kind, namespace, name }: VersionedKey): ResourceStatus {
  return { group: group || undefined, version, kind, namespace: namespace || undefined, name };
}

export function keyOfEntry(entry: ResourceStatus): VersionedKey {
  const { group = '', version = '', kind = '', namespace = '', name = '' } = entry;
  return { group, version, kind, namespace, name };
}

export function syncStatusOf(findings: readonly Finding[]): SyncStatus {
  if (findings.some((finding) => finding.differs)) return 'OutOfSync';
  return findings.some((finding) => finding.unreadable) ? 'Unknown' : 'Synced';
}

/**
 * The app's health. A missing resource only makes the app OutOfSync; the app is Missing if all its resources
 * are.
 */
export function healthOf(findings: readonly Finding[]): HealthStatus {
  const managed = findings.filter((finding) => finding.resource.hook !== true);
  if (managed.length > 0 && !managed.some((finding) => finding.exists)) return 'Missing';
  return worstHealth(findings.map(({ resource, health }) => shareInAppHealth(keyOfEntry(resource), health)));
}

function textsAt(items: readonly unknown[], field: string): string[] {
  return items.flatMap((item) => (isRecord(item) && typeof item[field] === 'string' ? [item[field]] : []));
}

export function imagesOf(
  object: KubeObject,
  lists: readonly string[] = ['initContainers', 'containers'],
): string[] {
  const template = fieldAt(object, 'spec', 'jobTemplate') ?? object;
  const pod = fieldAt(template, 'spec', 'template', 'spec') ?? (object.kind === 'Pod' ? object['spec'] : {});
  return textsAt(
    lists.flatMap((list) => listAt(pod, list)),
    'image',
  );
}

export function urlsOf(object: KubeObject): string[] {
  return [...(networkingOf(object)?.externalURLs ?? [])];
}

export function summaryOf(findings: readonly Finding[]): { images?: string[]; externalURLs?: string[] } {
  const gather = (field: 'images' | 'urls'): string[] | undefined => {
    const items = [...new Set(findings.flatMap((finding) => finding[field] ?? []))];
    return items.length > 0 ? items.toSorted().slice(0, MOST_SUMMARY_ITEMS) : undefined;
  };
  return { images: gather('images'), externalURLs: gather('urls') };
}
