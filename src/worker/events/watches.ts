import type { Dependencies } from '../../engine/context.ts';
import { SETTINGS_MAP, SETTINGS_SECRET } from '../../engine/notifications/settings.ts';
import { isArgoCdNotifier, NOTIFIER_KINDS } from '../../engine/notifications/source.ts';
import { settingsProblems } from '../../engine/notifications/subscriptions.ts';
import { isForbidden } from '../../kube/errors.ts';
import { Kind } from '../../kube/kinds.ts';
import { mirror } from '../../kube/mirror.ts';
import type { KindRef, ListOptions } from '../../kube/types.ts';
import type { KubeObject } from '../../model/object.ts';

/** Watches of the objects that decide who is notified. Until the ConfigMap exists, only that is watched. */
export interface NotificationWatches {
  /** Resolves when every watch has listed its objects. */
  readonly listed: Promise<void>;
  hasSettings(): boolean;
  argoCdNotifies(): boolean;
  /** Goes up whenever a watched object changes. */
  version(): number;
}

export function watchNotifications(
  dependencies: Dependencies,
  signal: AbortSignal,
  onSettings: () => void,
): NotificationWatches {
  const { namespace, logger, notifications, configuration } = dependencies;
  const home = dependencies.home.scoped({ signal });
  let version = 0;
  let others: Promise<unknown> | undefined;
  let isListed = false;
  const notifiers: ReadonlyMap<string, string>[] = [];

  function follow(
    kind: KindRef,
    options: ListOptions,
    onChange: () => void = () => undefined,
    keep = (object: KubeObject): string | undefined => object.metadata.resourceVersion,
  ): { items: ReadonlyMap<string, string>; listed: Promise<void> } {
    let refused = (): void => undefined;
    const { items, listed } = mirror(home, kind, {
      ...options,
      namespace,
      keep,
      onChange(before, after) {
        if (before === after) return;
        version++;
        onChange();
      },
      onBroken: (error) => isForbidden(error) && refused(),
    });
    return { items, listed: Promise.race([listed, new Promise<void>((resolve) => (refused = resolve))]) };
  }

  async function complain(): Promise<void> {
    const settings = await notifications.settings.recent().catch(() => undefined);
    for (const { key, message } of settings ? settingsProblems(settings) : [])
      logger.warn({ key }, `${SETTINGS_MAP}: ${message}`);
  }

  function watchOthers(): Promise<unknown> {
    onSettings();
    const workloads = NOTIFIER_KINDS.map((kind) =>
      follow(kind, {}, undefined, (object) => (isArgoCdNotifier(object) ? 'runs' : undefined)),
    );
    notifiers.push(...workloads.map(({ items }) => items));
    const all = [
      ...workloads,
      follow(Kind.secret, { metadataOnly: true, fieldSelector: `metadata.name=${SETTINGS_SECRET}` }, () =>
        notifications.settings.invalidate(),
      ),
      follow(Kind.project, { metadataOnly: true }, () => configuration.projects.invalidate()),
    ];
    return Promise.all(all.map(({ listed }) => listed)).then(() => {
      isListed = true;
      version++;
    });
  }

  const map = follow(
    Kind.configMap,
    { metadataOnly: true, fieldSelector: `metadata.name=${SETTINGS_MAP}` },
    () => {
      notifications.settings.invalidate();
      others ??= watchOthers();
      void complain();
    },
  );
  return {
    get listed() {
      return map.listed.then(async () => void (await others));
    },
    hasSettings: () => isListed && map.items.size > 0,
    argoCdNotifies: () => notifiers.some(({ size }) => size > 0),
    version: () => version,
  };
}
