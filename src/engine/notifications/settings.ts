import { InputError } from '../../messages/errors.ts';
import { didYouMean } from '../../messages/nearest.ts';
import { type LabelSelector, parseSelector } from '../../model/selector.ts';
import { checkTemplate } from '../../template/templating.ts';
import { BUILT_IN } from './built-in.ts';
import { conditionOf, mistakesIn, type TriggerCondition } from './conditions.ts';
import * as formats from './formats.ts';
import { mapTexts, noting, readValue, type SettingsProblem } from './read-value.ts';

export const SETTINGS_MAP = 'argocd-notifications-cm';
export const SETTINGS_SECRET = 'argocd-notifications-secret';

type Data = Readonly<Record<string, string>>;

export interface NotificationSettings {
  readonly services: Map<string, formats.Service>;
  /** The type of each service whose key has an error. Its messages wait until the key is fixed. */
  readonly brokenServices: Map<string, formats.ServiceType>;
  readonly triggers: Map<string, readonly TriggerCondition[]>;
  readonly templates: Map<string, formats.Message>;
  /** By service name. The empty name has the defaults for all services. */
  readonly defaultTriggers: Map<string, readonly string[]>;
  readonly subscriptions: { recipients?: string[]; triggers?: string[]; selector: LabelSelector }[];
  readonly context: Record<string, string>;
  readonly secrets: Data;
  readonly problems: SettingsProblem[];
}

function addService(settings: NotificationSettings, key: string, text: string, hasSecret: boolean): void {
  const [, type = '', name = type, ...more] = key.split('.');
  if (more.length > 0) throw new InputError('the key must be service.TYPE or service.TYPE.NAME');
  const types = Object.keys(formats.SERVICE_SCHEMAS);
  if (!types.includes(type)) {
    const message = `the service ${type} is not supported${didYouMean(type, types)}; use one of ${types.join(', ')}, or keep Argo CD's notifications controller`;
    return void settings.problems.push({ key, severity: 'warning', message });
  }
  settings.brokenServices.set(name, type as formats.ServiceType);
  const given = readValue(formats.SERVICE_SCHEMAS[type as formats.ServiceType], key, text, settings.problems);
  const options = mapTexts(given, (value, path) =>
    value.replace(/\$([\w-]+)/g, (reference, secret: string) => {
      // A Secret made from a file ends in a newline, which no header or URL can hold.
      if (Object.hasOwn(settings.secrets, secret))
        return settings.secrets[secret]?.replace(/\r?\n$/, '') ?? '';
      // What looks like a reference may be part of a password, so the message does not quote it.
      const message = `${path.join('.')} names a $key that ${SETTINGS_SECRET} lacks`;
      if (hasSecret) settings.problems.push({ key, severity: 'warning', message });
      return reference;
    }),
  );
  settings.brokenServices.delete(name);
  settings.services.set(name, { type, options } as formats.Service);
}

function addKey(settings: NotificationSettings, key: string, text: string): void {
  const [kind, ...rest] = key.split('.');
  const name = rest.join('.');
  const { problems } = settings;
  if (text.includes('GetAppDetails'))
    problems.push({
      key,
      severity: 'warning',
      message: 'repo.GetAppDetails is not supported, so this fails when it is used',
    });
  if (kind === 'trigger') {
    const conditions = readValue(formats.triggerSchema, key, text, problems).map(conditionOf);
    settings.triggers.set(name, conditions);
    for (const message of conditions.flatMap(mistakesIn))
      problems.push({ key, severity: 'warning', message });
  } else if (kind === 'template') {
    settings.templates.set(
      name,
      mapTexts(readValue(formats.templateSchema, key, text, problems), checkTemplate),
    );
  } else if (kind === 'defaultTriggers') {
    settings.defaultTriggers.set(name, readValue(formats.namesSchema, key, text, problems));
  } else if (key === 'subscriptions') {
    for (const { selector = '', ...others } of readValue(formats.subscriptionsSchema, key, text, problems))
      settings.subscriptions.push({ ...others, selector: parseSelector(selector) });
  } else if (key === 'context') {
    Object.assign(settings.context, readValue(formats.contextSchema, key, text, problems));
  } else problems.push({ key, severity: 'warning', message: 'unknown key; it is ignored' });
}

/** Reads the data of `argocd-notifications-cm`. Without `secrets`, as offline, each `$key` stays as it is. */
export function parseNotificationSettings(data: Data, secrets?: Data): NotificationSettings {
  const settings: NotificationSettings = {
    services: new Map(),
    brokenServices: new Map(),
    triggers: new Map(),
    templates: new Map(),
    defaultTriggers: new Map(),
    subscriptions: [],
    context: {},
    secrets: secrets ?? {},
    problems: [],
  };
  const all = { ...BUILT_IN, ...data };
  for (const [key, text] of Object.entries(all))
    noting(settings.problems, key, () =>
      key.startsWith('service.')
        ? addService(settings, key, text, secrets !== undefined)
        : addKey(settings, key, text),
    );
  for (const [name, conditions] of settings.triggers)
    for (const template of conditions
      .flatMap(({ send }) => send)
      .filter((one) => !(`template.${one}` in all))) {
      const message = `there is no template.${template}${didYouMean(template, settings.templates.keys())}`;
      settings.problems.push({ key: `trigger.${name}`, severity: 'error', message });
    }
  return settings;
}
