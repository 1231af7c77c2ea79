import { randomUUID } from 'node:crypto';
import { SAMPLE } from '../../engine/notifications/built-in.ts';
import { withCommits } from '../../engine/notifications/commits.ts';
import { projectOf } from '../../engine/notifications/enqueue.ts';
import type { Message } from '../../engine/notifications/formats.ts';
import { type Receiver, renderMessage, serviceOf } from '../../engine/notifications/message.ts';
import { variablesOf } from '../../engine/notifications/scene.ts';
import { send } from '../../engine/notifications/services/index.ts';
import { type NotificationSettings, SETTINGS_MAP } from '../../engine/notifications/settings.ts';
import { subscriptionsOf } from '../../engine/notifications/subscriptions.ts';
import { InputError, messageOf } from '../../messages/errors.ts';
import type { Application } from '../../model/application.ts';
import type { RecordedEvent } from '../../model/event.ts';
import { ARGO_API_VERSION, DEFAULT_PROJECT } from '../../model/names.ts';
import type { KubeObject } from '../../model/object.ts';
import type { Installation } from '../installation.ts';
import { withLocalEngine } from './engine.ts';
import { explain } from '../why/sentence.ts';

export interface NotifyTest {
  /** If absent, the message is about a made-up app named `sample`. */
  readonly app?: Application;
  /**
   * Each is `SERVICE` or `SERVICE:RECIPIENT`. The default is the app's subscribers; with no app, it is the
   * global subscribers and every webhook.
   */
  readonly recipient?: readonly string[];
  readonly template?: string;
  readonly dryRun?: boolean;
}

export type Tried = Receiver & { readonly message?: Message; readonly error?: string };

function receiversOf(
  settings: NotificationSettings,
  test: NotifyTest,
  app: Application,
  project?: KubeObject,
): Receiver[] {
  const named = test.recipient?.map((both) => {
    const [service = '', ...rest] = both.split(':');
    return { service, recipient: rest.join(':') };
  });
  const webhooks = [...settings.services].filter(([, { type }]) => type === 'webhook' && !test.app);
  const found = named ?? [
    ...subscriptionsOf(settings, app.metadata, project?.metadata),
    ...webhooks.map(([service]) => ({ service, recipient: '' })),
  ];
  if (found.length === 0)
    throw new InputError('no one subscribes: name a receiver, as in --recipient slack:ops');
  return [
    ...new Map(
      found.map(({ service, recipient }) => [`${service}:${recipient}`, { service, recipient }]),
    ).values(),
  ];
}

/** Sends one message to each receiver from this machine, with no retry, and returns the outcomes. */
export function sendSamples({ home, namespace }: Installation, test: NotifyTest): Promise<Tried[]> {
  return withLocalEngine({ ...home, namespace }, async (context) => {
    const settings = await context.notifications.settings.fresh();
    if (settings === undefined)
      throw new InputError(`the namespace ${namespace} has no ConfigMap ${SETTINGS_MAP}`);
    const spec = { project: DEFAULT_PROJECT, destination: {} };
    const subject = test.app ?? {
      apiVersion: ARGO_API_VERSION,
      kind: 'Application',
      metadata: { namespace, name: 'sample' },
      spec,
    };
    const project = projectOf(await context.configuration.projects.recent(), subject);
    const { certificates = {} } = await context.configuration.repositories.recent();
    const event: RecordedEvent = {
      id: randomUUID(),
      time: new Date().toISOString(),
      action: 'notify',
      outcome: 'Test',
    };
    const tryOne = async (to: Receiver): Promise<Tried> => {
      const message = await withCommits(context, subject, (commitOf) => {
        const stage = { settings, project, commitOf, explain: test.app && explain };
        return renderMessage(
          settings,
          [test.template ?? SAMPLE],
          to,
          variablesOf(stage, { subject, event, nowMs: Date.now() }),
        );
      });
      if (!test.dryRun)
        await send(serviceOf(settings, to.service), { ...to, message, key: randomUUID(), certificates });
      return { ...to, message };
    };
    const receivers = receiversOf(settings, test, subject, project);
    return Promise.all(
      receivers.map((to) => tryOne(to).catch((error: unknown) => ({ ...to, error: messageOf(error) }))),
    );
  });
}
