import { isRecord } from '../../formats/fields.ts';
import type { KubeObject } from '../../model/object.ts';
import { type Defined, errorIn, type Problem } from '../problem.ts';

export function isNotificationSettings({ object }: Defined<KubeObject>): boolean {
  return object.kind === 'ConfigMap' && object.metadata.name === 'argocd-notifications-cm';
}

/** Checks each `argocd-notifications-cm`, and checks the subscriptions of apps, sets and projects against it. */
export async function notificationProblems(objects: readonly Defined<KubeObject>[]): Promise<Problem[]> {
  const maps = objects.filter(isNotificationSettings);
  if (maps.length === 0) return [];
  const { parseNotificationSettings } = await import('../../engine/notifications/settings.ts');
  const { annotationProblems, settingsProblems } =
    await import('../../engine/notifications/subscriptions.ts');
  const entriesOf = ({ object }: Defined<KubeObject>): [string, unknown][] =>
    Object.entries(isRecord(object['data']) ? object['data'] : {});
  // An overlay's ConfigMap may be a patch of a base's, so they are merged into one.
  const texts = maps
    .flatMap(entriesOf)
    .filter((entry): entry is [string, string] => typeof entry[1] === 'string');
  const settings = parseNotificationSettings(Object.fromEntries(texts));
  const inMaps = maps.flatMap((map) => {
    const own = new Map(entriesOf(map));
    const notText = [...own].filter(([, value]) => typeof value !== 'string' && value !== null);
    const whole = parseNotificationSettings(
      Object.fromEntries([...texts, ...texts.filter(([key, text]) => own.get(key) === text)]),
    );
    return [
      ...notText.map(([key]) =>
        errorIn(map, `${key} must be a string (put "|" after the key)`, ['data', key]),
      ),
      ...settingsProblems(whole)
        .filter(({ key }) => own.has(key))
        .map(({ key, severity, message }) => ({
          ...errorIn(map, `${key}: ${message}`, ['data', key]),
          severity,
        })),
    ];
  });
  const inOthers = objects
    .filter(({ object }) => object.apiVersion.startsWith('argoproj.io/') && object.kind.startsWith('App'))
    .flatMap((each) =>
      annotationProblems(settings, each.object.metadata).map(({ key, severity, message }) => ({
        ...errorIn(each, `${key}: ${message}`, ['metadata', 'annotations', key]),
        severity,
      })),
    );
  return [...inMaps, ...inOthers];
}
