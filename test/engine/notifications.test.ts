import { expect, test, vi } from 'vitest';
import { eventsOf, type Told } from '../../src/engine/events/rules/entries.ts';
import { eventRecord } from '../../src/engine/events/rules/of-app.ts';
import { withinBounds } from '../../src/engine/notifications/backlog.ts';
import { judge } from '../../src/engine/notifications/judge.ts';
import { NOTIFIED } from '../../src/engine/notifications/notified.ts';
import type { Ledger } from '../../src/engine/notifications/ledger.ts';
import { limiterOf } from '../../src/engine/notifications/rate-limits.ts';
import { parseNotificationSettings } from '../../src/engine/notifications/settings.ts';
import {
  annotationProblems,
  settingsProblems,
  subscriptionsOf,
} from '../../src/engine/notifications/subscriptions.ts';
import { watchedBy } from '../../src/engine/notifications/triggers.ts';
import type { Application } from '../../src/model/application.ts';
import { Annotation } from '../../src/model/names.ts';
import { nextRecord } from '../../src/state/app-record.ts';
import { readTime } from '../../src/template/expr/builtins.ts';
import type { Time } from '../../src/template/go/time.ts';

const DEPLOYED = "app.status.operationState.phase == 'Succeeded' and app.status.health.status == 'Healthy'";
const DATA = {
  'service.webhook.ci': 'url: http://127.0.0.1/$path',
  'template.say':
    'message: "{{.app.status.operationState.phase}} {{.app.status.operationState.syncResult.revision}} {{.app.status.health.status}}"',
  'trigger.deployed': `- {when: "${DEPLOYED}", oncePer: app.status.sync.revision, send: [say]}`,
  'trigger.failed': `- {when: "app.status.operationState.phase == 'Failed'", send: [say]}`,
  'trigger.any': `- {when: "app.status.operationState != nil", oncePer: app.status.operationState.syncResult.revision, send: [say]}`,
  subscriptions: '- {recipients: [ci], triggers: [deployed, failed], selector: "!quiet"}',
};
const settings = parseNotificationSettings(DATA, { path: 'hook\n' });
const START = Date.parse('2026-03-01T10:00:00Z');

/** An app that is written as the controller writes it, while no one hands its events on. */
function story(annotations = {}, labels = {}) {
  let app = {
    kind: 'Application',
    metadata: { name: 'web', namespace: 'argocd', uid: 'u', annotations, labels },
    spec: { project: '', destination: {} },
  } as Application;
  let nowMs = START;
  function write(status: object, record = {}) {
    nowMs += 10;
    const after = { ...app, status: { ...app.status, ...status } };
    const events = eventRecord(app, after, { record }, { nowMs, isTold: () => false, hasTriggers: true });
    const stored = {
      [Annotation.record]: JSON.stringify({ ...nextRecord(app, after.status, record), ...events }),
    };
    app = {
      ...after,
      metadata: {
        ...app.metadata,
        resourceVersion: String(nowMs),
        annotations: { ...annotations, ...stored },
      },
    };
  }
  const operation = (revision: string, phase: string) => ({
    operationState: {
      phase,
      operation: {},
      startedAt: '2026-03-01T10:00:00Z',
      finishedAt: phase === 'Running' ? undefined : '2026-03-01T10:00:00Z',
      syncResult: { revision },
    },
  });
  const compare = (revision: string, health: string, more = {}, inputs = revision) =>
    write(
      { sync: { status: 'Synced', revision }, health: { status: health }, ...more },
      { compared: { spec: '', revisions: [revision], inputs, exact: true } },
    );
  return {
    compare,
    start: (revision: string, health = 'Healthy') =>
      compare(revision, health, operation(revision, 'Running')),
    end: (revision: string, phase: string) => write(operation(revision, phase)),
    judged(
      ledger: Ledger = { subject: app, judgedThrough: '', notified: {}, queue: [] },
      events: Told[] = eventsOf(app),
    ) {
      const watched = watchedBy(settings, subscriptionsOf(settings, app.metadata, undefined));
      return judge({ settings, commitOf: () => undefined }, watched, ledger, events, { subject: app, nowMs })
        .ledger;
    },
  };
}

const said = ({ queue }: Ledger) => queue.map(({ message }) => message.message);

test('states that were over before anyone looked are all told, in order, and once', () => {
  const app = story();
  for (const [revision, phase] of [
    ['a', 'Succeeded'],
    ['b', 'Failed'],
    ['c', 'Failed'],
    ['d', 'Succeeded'],
  ] as const) {
    app.start(revision);
    app.end(revision, phase);
    app.compare(revision, 'Progressing');
    app.compare(revision, 'Healthy');
  }
  const ledger = app.judged();
  expect(said(ledger)).toEqual([
    'Succeeded a Healthy',
    'Failed b Progressing',
    'Failed c Progressing',
    'Succeeded d Healthy',
  ]);
  expect(app.judged(ledger)).toEqual(ledger);
});

test('a release is not called healthy on the health of the one before it', () => {
  const app = story();
  app.start('a');
  app.end('a', 'Succeeded');
  expect(said(app.judged())).toEqual([]);
  app.compare('a', 'Degraded');
  expect(said(app.judged())).toEqual([]);
});

test('a failure is told though the next sync starts with the comparison that follows it', () => {
  const app = story();
  app.start('a');
  app.end('a', 'Failed');
  app.start('b');
  expect(said(app.judged())).toEqual(['Failed a Healthy']);
});

test('a commit that leaves the inputs as they are is no new revision to oncePer', () => {
  const app = story();
  app.start('a');
  app.end('a', 'Succeeded');
  app.compare('a', 'Healthy');
  const first = app.judged();
  app.compare('elsewhere', 'Healthy', {}, 'a');
  expect(said(app.judged(first))).toHaveLength(1);
  app.compare('changed', 'Healthy');
  expect(said(app.judged(first))).toHaveLength(2);
});

test("once per sync's revision, a sync by hand is told once, and a self-heal after an unrelated commit not at all", () => {
  const app = story({ 'notifications.argoproj.io/subscribe.any.ci': '' }, { quiet: 'yes' });
  app.compare('a', 'Missing');
  app.end('', 'Running');
  app.end('a', 'Succeeded');
  app.compare('a', 'Healthy');
  app.compare('elsewhere', 'Healthy', {}, 'a');
  app.end('elsewhere', 'Running');
  app.end('elsewhere', 'Succeeded');
  app.compare('elsewhere', 'Progressing', {}, 'a');
  app.compare('further', 'Healthy', {}, 'a');
  expect(said(app.judged())).toEqual(['Running  Missing']);
});

test('what Argo CD has noted as sent is not sent again', () => {
  const key = `a:deployed:${settings.triggers.get('deployed')![0]!.key}:ci:`;
  const app = story({ [NOTIFIED]: JSON.stringify({ [key]: START / 1000 - 60 }) });
  app.start('a');
  app.end('a', 'Succeeded');
  app.compare('a', 'Healthy');
  expect(said(app.judged())).toEqual([]);
});

test("a dead receiver's backlog is bounded, at no other's cost", () => {
  const delivery = (service: string, key: number) => ({
    service,
    recipient: '',
    key: `${key}`,
    trigger: 't',
    queuedAtMs: 0,
    message: {},
  });
  const queue = [delivery('slow', -1), ...Array.from({ length: 103 }, (_, key) => delivery('dead', key))];
  const { ledger, undelivered } = withinBounds({ ledger: { ...story().judged(), queue }, undelivered: [] });
  expect(undelivered.map(({ key }) => key)).toEqual(['0', '1', '2']);
  expect(ledger.queue).toHaveLength(101);
  const large = (key: number, kb: number) => ({
    ...delivery('dead', key),
    message: { message: 'x'.repeat(kb * 1000) },
  });
  const mixed = [
    ...[1, 2, 3, 4].map((key) => delivery('slow', key)),
    large(5, 500),
    large(6, 500),
    large(7, 1000),
  ];
  expect(withinBounds({ ledger: { ...ledger, queue: mixed }, undelivered: [] }).undelivered).toMatchObject([
    { key: '7', error: 'the message is larger than 900 KB' },
    { key: '5', error: 'the backlog is full' },
  ]);
});

test('subscriptions come from the app, its project and the settings', () => {
  const more = parseNotificationSettings({
    defaultTriggers: '[a]',
    'defaultTriggers.slack': '[b]',
    subscriptions:
      '[{recipients: ["email:x@example.com"], selector: env=prod}, {recipients: [no], selector: env=dev}]',
  });
  const annotations = {
    'notifications.argoproj.io/subscribe.c.slack': ' one; two;',
    'notifications.argoproj.io/subscribe.slack': 'three',
    'notifications.argoproj.io/subscriptions':
      '- {trigger: [d], destinations: [{service: slack, recipients: [4]}]}',
  };
  const project = {
    annotations: {
      'notifications.argoproj.io/subscribe.ci': '',
      'notifications.argoproj.io/subscribe.c.slack': 'one',
    },
  };
  expect(
    subscriptionsOf(more, { labels: { env: 'prod' }, annotations }, project).map((one) =>
      Object.values(one).join(' '),
    ),
  ).toEqual(['a email x@example.com', 'c slack one', 'c slack two', 'b slack three', 'd slack 4', 'a ci ']);
});

test.each([
  ['trigger.x', '- when: app.status ==', '[0].when:1:14: expected a value, found the end'],
  ['trigger.x', '- {when: true, send: [sey]}', 'there is no template.sey (did you mean "say"?)'],
  ['trigger.x', '- {when: true, oncePre: a, send: [say]}', '[0].oncePre is not supported'],
  [
    'trigger.x',
    '- {when: "let a = [1]; any(a, # == ap.x)", send: [say]}',
    'no variable ap (did you mean "app"?)',
  ],
  ['trigger.x', '- {when: true}', '"send" names no template'],
  ['template.x', 'message: "{{ .app | nosuch }}"', 'function "nosuch" not defined'],
  ['template.x', 'github: {checkRun: {name: a}}', 'github.checkRun is not supported'],
  ['service.pagerduty', 'token: a', 'the service pagerduty is not supported'],
  ['service.slack', 'username: a', 'token'],
  ['service.slack', 'token: $hunter2', 'token names a $key that argocd-notifications-secret lacks'],
  ['context', 'a: [', 'context'],
])('a bad %s is named, and spoils no other key', (key, text, message) => {
  const parsed = parseNotificationSettings({ ...DATA, [key]: text }, { path: 'hook' });
  expect(settingsProblems(parsed)).toEqual([
    { key, severity: expect.any(String), message: expect.stringContaining(message) },
  ]);
  expect(parsed.triggers.has('deployed')).toBe(true);
});

test('a secret is filled in without the newline that a file leaves, and CRLF, a BOM and capitals read like clean text', () => {
  expect(settings.services.get('ci')).toEqual({ type: 'webhook', options: { url: 'http://127.0.0.1/hook' } });
  const saved = parseNotificationSettings({
    'service.webhook.ci': '\uFEFFURL: http://127.0.0.1/hook\r\nheaders:\r\n',
  });
  expect(saved.services).toEqual(settings.services);
});

test('Teams gets no more than 25 cards in five minutes, from all apps and for all recipients together', () => {
  const freeAt = new Map<string, number>();
  const sentAt: number[] = [];
  for (let nowMs = 0; nowMs < 900_000; nowMs += 500) {
    const limiter = limiterOf(freeAt, 'teams-workflows', { service: 'teams', recipient: `${nowMs}` });
    const { waitMs, hasTurn } = limiter.ask(nowMs);
    if (!hasTurn) continue;
    sentAt.push(nowMs + waitMs);
    limiter.release();
  }
  expect(
    Math.max(...sentAt.map((from) => sentAt.filter((ms) => ms >= from && ms < from + 300_000).length)),
  ).toBeOneOf([24, 25]);
  const hook = limiterOf(freeAt, 'webhook', { service: 'ci', recipient: '' });
  hook.pause(0, 60_000);
  expect(hook.ask(10_000)).toEqual({ waitMs: 50_250, hasTurn: false });
});

test('a thousand apps that wait for one Slack channel each ask a few times, and the channel is kept busy', () => {
  const limiter = limiterOf(new Map(), 'slack', { service: 'slack', recipient: 'ops' });
  const due = Array<number>(1000).fill(0);
  let [asked, nowMs] = [0, 0];
  for (; due.length > 0; asked++) {
    nowMs = due.sort((a, b) => b - a).pop()!;
    const { waitMs, hasTurn } = limiter.ask(nowMs);
    if (hasTurn) limiter.release();
    else due.push(nowMs + waitMs);
  }
  expect(asked).toBeLessThan(5000);
  expect(nowMs).toBeLessThan(1_400_000);
});

test.each([
  ['subscribe.failed.slack', ' ', 'the service slack needs a recipient'],
  ['subscribe.failed.slack', 'ops, dev', 'separate channels with ";"'],
  ['subscribe.failed.teams', 'opps', 'recipientUrls has no "opps" (did you mean "ops"?)'],
  ['subscribe.faild.ci', '', 'no usable trigger "faild" (did you mean "failed"?)'],
  ['subscribe.failed.webhook.ci', '', 'no usable service "webhook"'],
])('the subscription %s: "%s" is reported', (key, value, message) => {
  const more = { 'service.slack': 'token: t', 'service.teams-workflows.teams': 'recipientUrls: {ops: u}' };
  const annotations = { [`notifications.argoproj.io/${key}`]: value };
  expect(annotationProblems(parseNotificationSettings({ ...DATA, ...more }), { annotations })).toMatchObject([
    { message: expect.stringContaining(message) },
  ]);
});

test("a template's local time is that of TZ", () => {
  vi.stubEnv('TZ', 'Asia/Tokyo');
  expect((readTime('2026-03-01T10:00:00Z').call('Local', []) as Time).call('Format', ['15:04Z07:00'])).toBe(
    '19:00+09:00',
  );
  vi.unstubAllEnvs();
});
