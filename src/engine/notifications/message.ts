import { isRecord } from '../../formats/fields.ts';
import { InputError } from '../../messages/errors.ts';
import { type Dict, TextDict } from '../../template/go/values.ts';
import { createTemplating } from '../../template/templating.ts';
import { ANY_WEBHOOK } from './built-in.ts';
import type { Message, Service, ServiceType } from './formats.ts';
import { mapTexts } from './read-value.ts';
import type { NotificationSettings } from './settings.ts';
import type { Subscription } from './subscriptions.ts';

export type Receiver = Pick<Subscription, 'service' | 'recipient'>;

const GITHUB_DEFAULTS = {
  repoURLPath:
    '{{ with .app.spec.source }}{{ .repoURL }}{{ else }}{{ (index .app.spec.sources 0).repoURL }}{{ end }}',
  revisionPath:
    '{{ with .app.status.operationState.syncResult }}{{ .revision | default (first (.revisions | default list)) }}{{ end }}',
};

/** The parts of a template that this service uses. The others are not rendered, so their errors cannot fail its message. */
function partsFor(template: Message, type: ServiceType, name: string): Message {
  const { message, webhook, github } = template;
  if (type === 'github') return { message, github: github && { ...GITHUB_DEFAULTS, ...github } };
  if (type !== 'webhook') return { message, [type]: template[type] };
  const own = webhook?.[name] ?? webhook?.[ANY_WEBHOOK];
  return { message, webhook: own && { [name]: own } };
}

/** Merges the messages of a trigger's templates. A later one overrides each field that it does not leave empty. */
function merged(earlier: unknown, later: unknown): unknown {
  if (!isRecord(earlier) || !isRecord(later))
    return later === undefined || later === '' ? (earlier ?? later) : later;
  return {
    ...earlier,
    ...Object.fromEntries(Object.entries(later).map(([key, item]) => [key, merged(earlier[key], item)])),
  };
}

export function serviceOf(settings: NotificationSettings, name: string): Service {
  const service = settings.services.get(name);
  if (service === undefined)
    throw new InputError(`there is no usable service "${name}" (see "tiphys doctor")`);
  return service;
}

export function renderMessage(
  settings: NotificationSettings,
  templates: readonly string[],
  { service: name, recipient }: Receiver,
  variables: Dict,
): Message {
  const service = settings.services.get(name);
  const type = service?.type ?? settings.brokenServices.get(name) ?? serviceOf(settings, name).type;
  const filler = createTemplating({ goTemplate: true }).with(
    new Map(variables)
      .set('context', new TextDict(Object.entries({ notificationType: name, ...settings.context })))
      .set('serviceType', name)
      .set('recipient', recipient)
      .set('isMarkup', type === 'slack' || (service?.type === 'email' && service.options.html === true)),
  );
  const messages = templates.map((each) => {
    const template = settings.templates.get(each);
    if (template === undefined)
      throw new InputError(`there is no usable template "${each}" (see "tiphys doctor")`);
    return mapTexts(partsFor(template, type, name), (text, path) =>
      filler.text(text, ['template', each, ...path]),
    );
  });
  return messages.reduce<unknown>(merged, {}) as Message;
}
