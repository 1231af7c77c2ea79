import { didYouMean } from '../../messages/nearest.ts';
import type { ObjectMeta } from '../../model/object.ts';
import { matchesSelector } from '../../model/selector.ts';
import { OWN_TRIGGERS } from './built-in.ts';
import { annotatedSchema, type Service } from './formats.ts';
import { noting, readValue, type SettingsProblem } from './read-value.ts';
import { type NotificationSettings, SETTINGS_MAP } from './settings.ts';

const SUBSCRIBE = 'notifications.argoproj.io/subscribe.';
const SUBSCRIPTIONS = 'notifications.argoproj.io/subscriptions';

export interface Subscription {
  readonly trigger: string;
  readonly service: string;
  readonly recipient: string;
}

type Marked = Pick<ObjectMeta, 'labels' | 'annotations'>;

function expand(
  { defaultTriggers }: NotificationSettings,
  named: readonly string[] | undefined,
  service: string,
  recipients: readonly string[],
): Subscription[] {
  const triggers = named?.length
    ? named
    : (defaultTriggers.get(service) ?? defaultTriggers.get('') ?? OWN_TRIGGERS);
  return triggers.flatMap((trigger) => recipients.map((recipient) => ({ trigger, service, recipient })));
}

function annotated(
  settings: NotificationSettings,
  key: string,
  value: string,
  problems: SettingsProblem[],
): Subscription[] {
  if (key.startsWith(SUBSCRIBE)) {
    const [first = '', second] = key.slice(SUBSCRIBE.length).split('.');
    const recipients = value
      .split(';')
      .map((recipient) => recipient.trim())
      .filter(Boolean);
    return expand(
      settings,
      second ? [first] : [],
      second ?? first,
      recipients.length > 0 ? recipients : [''],
    );
  }
  const found: Subscription[] = [];
  if (key.startsWith(SUBSCRIPTIONS))
    noting(problems, key, () => {
      for (const { trigger, destinations = [] } of readValue(annotatedSchema, key, value, problems))
        for (const { service, recipients = [] } of destinations)
          found.push(...expand(settings, trigger, service, recipients));
    });
  return found;
}

function global(settings: NotificationSettings, selects: (selector: unknown) => boolean): Subscription[] {
  return settings.subscriptions
    .filter(({ selector }) => selects(selector))
    .flatMap(({ triggers, recipients = [] }) =>
      recipients.flatMap((both) => {
        const [service = '', recipient = ''] = both.split(':').map((part) => part.trim());
        return expand(settings, triggers?.length ? triggers : settings.defaultTriggers.get(''), service, [
          recipient,
        ]);
      }),
    );
}

/** The subscriptions to an app or a set, from its annotations, its project's and the settings. */
export function subscriptionsOf(
  settings: NotificationSettings,
  subject: Marked,
  project: Marked | undefined,
): Subscription[] {
  const all = [
    ...global(settings, (selector) => matchesSelector(selector, subject.labels)),
    ...[subject, project].flatMap((holder) =>
      Object.entries(holder?.annotations ?? {}).flatMap(([key, value]) =>
        annotated(settings, key, value, []),
      ),
    ),
  ];
  return [...new Map(all.map((one) => [`${one.trigger}:${one.service}:${one.recipient}`, one])).values()];
}

function recipientProblems(service: Service | undefined, recipient: string): string[] {
  if (service === undefined || service.type === 'webhook' || service.type === 'github') return [];
  if (recipient === '') return [`the service ${service.type} needs a recipient`];
  if (service.type === 'slack' && /[,\s]/.test(recipient))
    return [`"${recipient}" is not a Slack channel: separate channels with ";"`];
  if (service.type === 'teams-workflows' && !Object.hasOwn(service.options.recipientUrls, recipient))
    return [
      `recipientUrls has no "${recipient}"${didYouMean(recipient, Object.keys(service.options.recipientUrls))}`,
    ];
  return [];
}

function subscriptionProblems(
  settings: NotificationSettings,
  key: string,
  found: readonly Subscription[],
): SettingsProblem[] {
  const lacks = (kind: string, name: string, known: ReadonlyMap<string, unknown>): string[] =>
    known.has(name)
      ? []
      : [`${SETTINGS_MAP} has no usable ${kind} "${name}"${didYouMean(name, known.keys())}`];
  const messages = found.flatMap(({ trigger, service, recipient }) => [
    ...recipientProblems(settings.services.get(service), recipient),
    ...lacks('trigger', trigger, settings.triggers),
    ...lacks('service', service, settings.services),
  ]);
  return [...new Set(messages)].map((message) => ({ key, severity: 'warning', message }));
}

/** The subscriptions among these annotations that cannot be served, and why. */
export function annotationProblems(
  settings: NotificationSettings,
  { annotations = {} }: Marked,
): SettingsProblem[] {
  const problems: SettingsProblem[] = [];
  for (const [key, value] of Object.entries(annotations))
    problems.push(...subscriptionProblems(settings, key, annotated(settings, key, value, problems)));
  return problems;
}

/** All problems in the ConfigMap, including those of its `subscriptions`. */
export function settingsProblems(settings: NotificationSettings): SettingsProblem[] {
  return [
    ...settings.problems,
    ...subscriptionProblems(
      settings,
      'subscriptions',
      global(settings, () => true),
    ),
  ];
}
