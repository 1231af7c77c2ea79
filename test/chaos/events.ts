import { configMap, until, type World } from '../support/index.ts';
import { startMailServer, startReceiver } from '../support/receivers.ts';
import type { Write } from './checker/audit.ts';
import { isRunning } from './checker/facts.ts';

const ENDINGS = ['sync', 'self-heal', 'rollback'];
const TOLD = [...ENDINGS, 'delete'];

/** What the API server stored: for each app, the IDs of its events in order. An operation's end must come with one. */
function eventsIn(writes: readonly Write[], namespace: string) {
  const apps = new Map<string, { name: string; ids: Set<string> }>();
  const missing: string[] = [];
  const last = new Map<string, any>();
  const versions = writes
    .map(({ object }) => object as any)
    .filter((app) => app?.kind === 'Application' && app.metadata.namespace === namespace);
  for (const app of versions.toSorted((a, b) => a.metadata.resourceVersion - b.metadata.resourceVersion)) {
    const { uid, name, annotations } = app.metadata;
    const { ids } = apps.get(uid) ?? apps.set(uid, { name, ids: new Set() }).get(uid)!;
    const events: any[] = JSON.parse(annotations?.['status.tiphys.io/record'] ?? '{}').events ?? [];
    const added = events.filter(({ id, action }) => TOLD.includes(action) && !ids.has(id));
    const [before, state] = [last.get(uid), app.status?.operationState];
    if (
      isRunning(before) &&
      state &&
      !isRunning(state) &&
      !added.some(({ action }) => ENDINGS.includes(action))
    )
      missing.push(`${name} ended an operation at version ${app.metadata.resourceVersion} with no event`);
    for (const { id } of added) ids.add(id);
    last.set(uid, state);
  }
  return { apps: [...apps.values()], missing };
}

type Tries = readonly { id: string; key: unknown; isTaken: boolean }[];

/** Compares the events that the API server stored with the audit trail, and with what each receiver was sent. */
export function judgeEvents(
  writes: readonly Write[],
  namespace: string,
  trail: string,
  receivers: Record<string, Tries>,
) {
  const { apps, missing } = eventsIn(writes, namespace);
  const found = [...missing, ...(apps.some(({ ids }) => ids.size > 0) ? [] : ['no event was seen'])];
  for (const { name, ids } of apps) {
    for (const id of ids)
      if (!trail.includes(id)) found.push(`the audit trail lacks the event ${id} of ${name}`);
    for (const [receiver, all] of Object.entries(receivers)) {
      const own = all.filter(({ id }) => ids.has(id));
      const taken = [...new Set(own.filter(({ isTaken }) => isTaken).map(({ id }) => id))];
      if (taken.join() !== [...ids].join())
        found.push(`${receiver} got [${taken.join()}] of ${name}, and not [${[...ids].join()}]`);
      if (new Set(own.map(({ id, key }) => [id, key].join())).size > ids.size)
        found.push(`${receiver} got a repeat of ${name} with a new key`);
      if (own.some(({ id, key }) => !key || own.some((other) => other.key === key && other.id !== id)))
        found.push(`${receiver} got an event of ${name} with no key of its own`);
    }
  }
  return found.map((violation) => `G16: ${violation}`);
}

/** Subscribes a web server, which refuses every tenth request, and a mail server to the events of all apps. */
export async function subscribeToEvents(world: World) {
  let count = 0;
  const [web, mail] = await Promise.all([
    startReceiver(() => ({ status: ++count % 10 === 0 ? 503 : 200 })),
    startMailServer(),
  ]);
  await world.apply(
    configMap('argocd-notifications-cm', {
      'service.webhook.web': `url: ${web.url}`,
      'service.email': `{host: 127.0.0.1, port: ${mail.port}, from: cd@example.com}`,
      'trigger.told': JSON.stringify([{ when: `event.action in ${JSON.stringify(TOLD)}`, send: ['id'] }]),
      'template.id': 'message: "event {{ .event.id }}"',
      subscriptions: '[{recipients: [web, "email:ops@example.com"], triggers: [told]}]',
    }),
  );

  async function violations(writes: readonly Write[]) {
    const receivers = {
      'the web server': web.requests.map(({ body, headers, status }) => ({
        id: body.slice(6),
        key: headers['idempotency-key'],
        isTaken: status === 200,
      })),
      'the mail server': mail.mails.map(({ raw }) => ({
        id: /^event (\w+)/m.exec(raw)![1]!,
        key: /^Message-ID: (.*)/m.exec(raw)![1],
        isTaken: true,
      })),
    };
    const trail = (await world.tiphys(['audit', '-o', 'json'])).stdout;
    return judgeEvents(writes, world.namespace, trail, receivers);
  }

  return {
    /** Waits for the deliveries that are under way, and gives what is lost, out of order or repeated with another key. */
    async judge(writes: readonly Write[]) {
      const check = () => violations(writes);
      return until('all events are delivered', check, ({ length }) => length === 0).catch(check);
    },
    close: () => [web, mail].forEach((server) => server.close()),
  };
}
