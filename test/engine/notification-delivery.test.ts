import { afterAll, afterEach, expect, test, vi } from 'vitest';
import { stamped } from '../../src/engine/events/rules/outbox.ts';
import { deliverNext, queueName } from '../../src/engine/notifications/deliver.ts';
import { enqueue } from '../../src/engine/notifications/enqueue.ts';
import { backlogOf, ledgerName, readLedger, receiverId } from '../../src/engine/notifications/ledger.ts';
import { NOTIFIED } from '../../src/engine/notifications/notified.ts';
import { parseNotificationSettings } from '../../src/engine/notifications/settings.ts';
import { subscriptionsOf } from '../../src/engine/notifications/subscriptions.ts';
import { watchedBy } from '../../src/engine/notifications/triggers.ts';
import { Annotation } from '../../src/model/names.ts';
import { deleteIfOrphaned } from '../../src/worker/events/backlogs.ts';
import { startReceiver } from '../support/receivers.ts';

const DAY_MS = 86_400_000;
const hanging = new Set<() => void>();
const receiver = await startReceiver(({ path }) =>
  path === '/hangs'
    ? new Promise((resolve) => hanging.add(() => resolve({})))
    : { status: path === '/dead' ? 503 : 200 },
);
afterAll(() => receiver.close());
afterEach(() => void vi.useRealTimers());

const DATA = {
  ...Object.fromEntries(
    ['ci', 'dead', 'hangs'].map((name) => [`service.webhook.${name}`, `url: ${receiver.url}/${name}`]),
  ),
  'template.say': 'message: "{{ .app.metadata.name }} {{ .app.status.sync.revision }}"',
  'trigger.synced':
    '- {when: "app.status.sync.status == \'Synced\'", oncePer: app.status.sync.revision, send: [say]}',
};

/** The steps of a worker, on objects in memory. */
function worker(data = DATA) {
  const objects = new Map<string, any>();
  const put = async (object: any) => void objects.set(object.metadata.name, object);
  const audited: string[] = [];
  let settings = parseNotificationSettings(data);
  const context: any = {
    namespace: 'cd',
    home: {
      get: async ({ name }: any) => objects.get(name),
      create: put,
      replace: put,
      delete: async ({ name }: any) => objects.delete(name),
      patch: async ({ name }: any, _: string, { metadata }: any) =>
        Object.assign(objects.get(name).metadata.annotations, metadata.annotations),
    },
    scope: {},
    configuration: { repositories: { recent: async () => ({}) } },
    notifications: { settings: { recent: async () => settings }, limits: new Map() },
    meters: { delivered: () => undefined },
    events: {
      isTold: () => false,
      tell: async (told: any[]) => void audited.push(...told.map(({ event }) => event.outcome)),
    },
  };
  async function judge(subject: any, told: any[] = []) {
    await put(subject);
    const watched = watchedBy(settings, subscriptionsOf(settings, subject.metadata, undefined));
    await enqueue(context, { stage: { settings }, watched }, subject, told);
  }
  return {
    objects,
    audited,
    context,
    judge,
    configure: (next: typeof DATA) => (settings = parseNotificationSettings(next)),
    /** An app that subscribes to `service` is found Synced at this revision. */
    synced(name: string, service: string, revision = 'a', inputs = revision) {
      const compared = { spec: '', revisions: [revision], inputs, exact: true };
      const annotations = {
        ...objects.get(name)?.metadata.annotations,
        [`notifications.argoproj.io/subscribe.synced.${service}`]: ' ',
        [Annotation.record]: JSON.stringify({ version: 3, uid: name, compared }),
      };
      const metadata = { namespace: 'cd', name, uid: name, annotations };
      return judge({
        kind: 'Application',
        metadata,
        spec: { destination: {} },
        status: { sync: { status: 'Synced', revision } },
      });
    },
    queue: async (name: string) => (await readLedger(context, name)).ledger?.queue ?? [],
    deliver: (name: string, service: string) =>
      deliverNext(context, {
        namespace: 'cd',
        name: queueName(name, name, receiverId({ service, recipient: '' })),
      }),
  };
}

test('a message is tried for a day with one key and growing pauses, then given up and audited', async () => {
  vi.useFakeTimers({ toFake: ['Date'], now: 0 });
  const { synced, deliver, queue, audited } = worker();
  await synced('web', 'dead');
  const pauses: number[] = [];
  for (let { waitMs } = await deliver('web', 'dead'); waitMs; { waitMs } = await deliver('web', 'dead')) {
    pauses.push(waitMs / 1000);
    vi.setSystemTime(pauses.length === 11 ? DAY_MS - 1 : Date.now() + waitMs);
  }
  expect(pauses).toEqual([1, 2, 4, 8, 16, 32, 64, 128, 256, 300, 300, 300]);
  expect([await queue('web'), audited]).toEqual([[], ['Retrying', 'Failed']]);
  const tries = receiver.requests.filter(({ path }) => path === '/dead');
  expect(new Set(tries.map(({ headers }) => headers['idempotency-key'])).size).toBe(1);
});

test('a receiver that hangs ties up 16 steps, the other apps come back spread out, and another receiver is served', async () => {
  const { synced, deliver } = worker();
  const names = Array.from({ length: 100 }, (_, index) => `app-${index}`);
  for (const name of names) await synced(name, 'hangs');
  const steps = names.map((name) => deliver(name, 'hangs'));
  const waits = (await Promise.all(steps.slice(16))).map(({ waitMs }) => waitMs!);
  expect(Math.min(...waits)).toBe(5000);
  expect(Math.max(...waits)).toBeGreaterThan(15_000);
  await synced('web', 'ci');
  expect(await deliver('web', 'ci')).toMatchObject({ summary: 'synced to ci: delivered' });
  await expect.poll(() => hanging.size, { timeout: 60_000 }).toBe(16);
  hanging.forEach((answer) => answer());
  await Promise.all(steps);
  receiver.answer = () => ({});
  expect(await deliver('app-99', 'hangs')).toMatchObject({ summary: 'synced to hangs: delivered' });
});

test("a message waits while its service's settings have a mistake, and is sent once that is fixed", async () => {
  vi.useFakeTimers({ toFake: ['Date'] });
  const { synced, deliver, configure } = worker({ ...DATA, 'service.webhook.ci': 'url: [' });
  await synced('web', 'ci');
  expect(await deliver('web', 'ci')).toMatchObject({
    summary: expect.stringContaining('missing or invalid'),
  });
  configure(DATA);
  vi.setSystemTime(Date.now() + 1000);
  expect(await deliver('web', 'ci')).toMatchObject({ summary: 'synced to ci: delivered' });
});

test("what was sent is written to Argo CD's annotation, in its format, for a hand-back", async () => {
  vi.useFakeTimers({ toFake: ['Date'], now: 5000 });
  const { synced, objects } = worker();
  await synced('web', 'ci');
  expect(objects.get('web').metadata.annotations[NOTIFIED]).toBe(
    '{"a:synced:[0].ly_emq_rLIoVosSccMFB8Nm88m8:ci:":5}',
  );
});

test.each(['deleted', 'damaged'])(
  'a ledger that is %s after an unrelated commit repeats nothing',
  async (fate) => {
    const { synced, objects, queue } = worker();
    await synced('web', 'ci', 'a');
    await synced('web', 'ci', 'elsewhere', 'a');
    if (fate === 'deleted') objects.delete(ledgerName('web'));
    else objects.get(ledgerName('web')).data = {};
    await synced('web', 'ci', 'further', 'a');
    await synced('web', 'ci', 'b');
    expect((await queue('web')).map(({ message }) => message.message)).toEqual(['web b']);
  },
);

test('with the annotations lost too, a oncePer message is repeated with its first key', async () => {
  vi.useFakeTimers({ toFake: ['Date'] });
  const { synced, objects, queue } = worker();
  await synced('web', 'ci');
  const [first] = await queue('web');
  objects.clear();
  vi.setSystemTime(Date.now() + 1000);
  await synced('web', 'ci');
  expect(await queue('web')).toMatchObject([{ key: first!.key }]);
});

test("one annotation on a set tells of a rollout's failure, with the cause and a link", async () => {
  const { judge, queue } = worker();
  const annotations = { 'notifications.argoproj.io/subscribe.ci': '' };
  const subject = {
    kind: 'ApplicationSet',
    metadata: { namespace: 'cd', name: 'shop', uid: 'shop', annotations },
    spec: {},
  };
  const drafts = ['Progressing', 'Failed'].map(
    (outcome) => ({ action: 'rollout', outcome, reason: 'Step 1: "dev" is Degraded' }) as const,
  );
  await judge(
    subject,
    stamped(subject, drafts, Date.now()).map((event) => ({ subject, event })),
  );
  expect(
    (await queue('shop')).map(({ trigger, message }) => [
      trigger,
      JSON.parse(message.webhook!['ci']!.body!).text,
    ]),
  ).toEqual([
    [
      'on-rollout-failed',
      'shop failed to roll out: Step 1: "dev" is Degraded\nhttp://127.0.0.1:8484/rollouts/cd/shop',
    ],
  ]);
});

test.each([
  ['gone for a day', { uid: undefined }, false],
  ['made again under its name', { uid: 'new' }, false],
  ['still there', { uid: 'web' }, true],
  ['gone for an hour', { uid: undefined, ageMs: 3_600_000 }, true],
  ['gone with a message waiting', { uid: undefined, waits: true }, true],
])(
  'only an orphaned ledger is deleted: its app is %s',
  async (_, { uid, ageMs = DAY_MS, waits }: any, isKept) => {
    const { synced, deliver, objects, context } = worker();
    await synced('web', 'ci');
    if (!waits) await deliver('web', 'ci');
    if (uid) objects.get('web').metadata.uid = uid;
    else objects.delete('web');
    await deleteIfOrphaned(
      context,
      backlogOf(objects.get(ledgerName('web')))!,
      new WeakMap(),
      Date.now() + ageMs,
    );
    expect(objects.has(ledgerName('web'))).toBe(isKept);
  },
);
