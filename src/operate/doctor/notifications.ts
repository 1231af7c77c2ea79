import { GIVE_UP_MS } from '../../engine/notifications/backlog.ts';
import { backlogOf, LEDGER_LABEL } from '../../engine/notifications/ledger.ts';
import {
  type NotificationSettings,
  parseNotificationSettings,
  SETTINGS_MAP,
} from '../../engine/notifications/settings.ts';
import { argoCdNotifies, readNotificationSettings } from '../../engine/notifications/source.ts';
import { annotationProblems, settingsProblems } from '../../engine/notifications/subscriptions.ts';
import { textAt } from '../../formats/fields.ts';
import { Kind } from '../../kube/kinds.ts';
import { countOf } from '../../messages/phrases.ts';
import { someOf } from '../../state/conditions.ts';
import { listWherePermitted } from '../apps.ts';
import { readAudit } from '../audit/read.ts';
import type { Installation } from '../installation.ts';
import { type Finding, finding } from './finding.ts';

export const NOTIFICATIONS = 'notifications';

/** One warning for each message, with the names that it is about. */
function grouped(pairs: readonly (readonly [message: string, name: string])[]): Finding[] {
  const names = new Map<string, Set<string>>();
  for (const [message, name] of pairs) names.set(message, (names.get(message) ?? new Set()).add(name));
  return [...names].map(([message, set]) =>
    finding('warn', NOTIFICATIONS, `${message} (${someOf([...set])})`),
  );
}

async function checkSubscriptions(
  installation: Installation,
  settings: NotificationSettings,
): Promise<Finding[]> {
  const { client, namespace } = installation;
  const lists = await Promise.all(
    [Kind.application, Kind.applicationSet, Kind.project].map(async (kind) =>
      (await client.resourceOf(kind)) ? listWherePermitted(installation, kind) : [],
    ),
  );
  const ours = lists
    .flat()
    .filter(({ metadata, status }) =>
      [metadata.namespace, textAt(status, 'controllerNamespace')].includes(namespace),
    );
  return grouped(
    ours.flatMap(({ metadata }) =>
      annotationProblems(settings, metadata).map(
        ({ key, message }) => [`${key}: ${message}`, metadata.name] as const,
      ),
    ),
  );
}

async function checkDeliveries(installation: Installation): Promise<Finding[]> {
  const { client, namespace } = installation;
  const ledgers = await client.list(Kind.secret, {
    namespace,
    labelSelector: LEDGER_LABEL,
    metadataOnly: true,
  });
  const failing = ledgers
    .flatMap((secret) => backlogOf(secret) ?? [])
    .flatMap(({ name, receivers }) =>
      receivers
        .filter(({ error }) => error)
        .map(
          ({ service, recipient, error }) =>
            [`messages wait for ${service}${recipient && `:${recipient}`}: ${error}`, name] as const,
        ),
    );
  const { entries: lost } = await readAudit(installation, { sinceMs: 7 * GIVE_UP_MS, undelivered: true });
  const last = `${countOf(lost.length, 'message')} could not be delivered in the last 7 days (see "tiphys audit"); the last: ${lost.at(-1)?.reason}`;
  return [...grouped(failing), ...(lost.length > 0 ? [finding('warn', NOTIFICATIONS, last)] : [])];
}

export async function checkNotifications(installation: Installation): Promise<Finding[]> {
  const { client, namespace } = installation;
  const settings = await readNotificationSettings(client, namespace);
  const subscriptions = await checkSubscriptions(installation, settings ?? parseNotificationSettings({}));
  if (settings === undefined) return subscriptions;
  const services = [...settings.services.keys()].join(', ') || 'none';
  const beside = (await argoCdNotifies(client, namespace))
    ? "; Argo CD's notifications controller runs, so Tiphys sends only its own triggers"
    : '';
  return [
    finding('ok', NOTIFICATIONS, `services: ${services}${beside}`),
    ...settingsProblems(settings).map(({ key, severity, message }) =>
      finding(severity === 'error' ? 'fail' : 'warn', NOTIFICATIONS, `${SETTINGS_MAP}: ${key}: ${message}`),
    ),
    ...subscriptions,
    ...(await checkDeliveries(installation)),
  ];
}
