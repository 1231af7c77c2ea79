import type { LRUCache } from 'lru-cache';
import type { SharedRead } from '../../state/shared-read.ts';
import { isRecord, listAt, textAt, fieldAt } from '../../formats/fields.ts';
import { isForbidden } from '../../kube/errors.ts';
import { Kind } from '../../kube/kinds.ts';
import type { KubeClient } from '../../kube/types.ts';
import { type KubeObject, secretText } from '../../model/object.ts';
import {
  type NotificationSettings,
  parseNotificationSettings,
  SETTINGS_MAP,
  SETTINGS_SECRET,
} from './settings.ts';

/** What a worker's deliveries share. */
export interface Notifications {
  readonly settings: SharedRead<NotificationSettings | undefined>;
  /** The state of the limiters in `rate-limits.ts`. */
  readonly limits: LRUCache<string, number>;
}

/** Undefined if the installation has no notification settings. */
export async function readNotificationSettings(
  home: KubeClient,
  namespace: string,
): Promise<NotificationSettings | undefined> {
  const map = await home.get({ ...Kind.configMap, namespace, name: SETTINGS_MAP });
  if (map === undefined) return undefined;
  const secret = await home.get({ ...Kind.secret, namespace, name: SETTINGS_SECRET });
  const keys = secret && isRecord(secret['data']) ? Object.keys(secret['data']) : [];
  const secrets = Object.fromEntries(keys.map((key) => [key, (secret && secretText(secret, key)) ?? '']));
  return parseNotificationSettings((map['data'] ?? {}) as Record<string, string>, secrets);
}

/** Whether a pod or a Deployment is Argo CD's notifications controller, and is meant to run. */
export function isArgoCdNotifier(object: KubeObject): boolean {
  const { labels = {}, name } = object.metadata;
  const containers = listAt(fieldAt(object, 'spec', 'template') ?? object, 'spec', 'containers');
  const words = containers.flatMap((container) => [
    ...listAt(container, 'command'),
    ...listAt(container, 'args'),
  ]);
  const isIt =
    [labels['app.kubernetes.io/name'], labels['app.kubernetes.io/component'], name].some((label) =>
      /(?:^|argo.*-)notifications-controller$/.test(label ?? ''),
    ) || words.some((word) => /(?:^|\/)argocd-notifications$/.test(String(word)));
  return (
    isIt &&
    fieldAt(object, 'spec', 'replicas') !== 0 &&
    !['Succeeded', 'Failed'].includes(textAt(object, 'status', 'phase'))
  );
}

/** A Deployment counts while its pod restarts, and a pod while its Deployment scales down. */
export const NOTIFIER_KINDS = [{ group: 'apps', version: 'v1', kind: 'Deployment' }, Kind.pod] as const;

export async function argoCdNotifies(home: KubeClient, namespace: string): Promise<boolean> {
  const lists = NOTIFIER_KINDS.map((kind) =>
    home
      .list(kind, { namespace })
      .catch((error: unknown) => (isForbidden(error) ? [] : Promise.reject(error as Error))),
  );
  return (await Promise.all(lists)).flat().some(isArgoCdNotifier);
}
