import { generateKeyPairSync } from 'node:crypto';
import { afterAll, expect, test } from 'vitest';
import type { Message, Service } from '../../src/engine/notifications/formats.ts';
import { send } from '../../src/engine/notifications/services/index.ts';
import { startMailServer, startReceiver } from '../support/receivers.ts';

const open: { close(): void }[] = [];
afterAll(() => open.forEach((server) => server.close()));

async function receiver(answer?: Parameters<typeof startReceiver>[0]) {
  const server = await startReceiver(answer);
  open.push(server);
  return server;
}

const deliver = (type: string, options: object, message: Message, more = {}) =>
  send({ type, options } as Service, {
    service: 'it',
    recipient: 'ops',
    key: 'k1',
    certificates: {},
    message,
    ...more,
  });

test('a webhook gets its method, path, headers, login and key, and without a part of its own the message', async () => {
  const { url, requests } = await receiver();
  const options = {
    url: `${url}/hook/`,
    headers: [{ name: 'X-Token', value: 't' }],
    basicAuth: { username: 'u', password: 'p' },
  };
  await deliver('webhook', options, { webhook: { it: { method: 'put', path: '/a', body: '{"a":"ü"}' } } });
  await deliver('webhook', { url }, { message: 'hello' });
  const headers = {
    'x-token': 't',
    authorization: 'Basic dTpw',
    'idempotency-key': 'k1',
    'content-type': 'application/json',
  };
  expect(requests).toMatchObject([
    { method: 'PUT', path: '/hook/a', body: '{"a":"ü"}', headers },
    { method: 'GET', body: 'hello' },
  ]);
});

test.each([
  [500, {}, { isFinal: false }],
  [401, {}, { isFinal: false }],
  [400, {}, { isFinal: true }],
  [429, { 'retry-after': '7' }, { isFinal: false, retryAfterMs: 7000 }],
])(
  'an answer of %i is classed, and its error has neither the path nor the body',
  async (status, headers, wanted) => {
    const { url } = await receiver(() => ({ status, headers, json: 'hunter2' }));
    for (const [type, options] of [
      ['webhook', { url: `${url}/hunter2` }],
      ['slack', { token: 'hunter2', apiURL: `${url}/hunter2/` }],
    ] as const)
      await expect(deliver(type, options, { message: 'hunter2' })).rejects.toMatchObject({
        ...wanted,
        message: expect.stringMatching(/^[\d.:]+ answered \d+ [\w ]+$/),
      });
  },
);

test.each([
  [308, '/new', ['/hook', '/new'], undefined],
  [303, '/new', ['/hook'], undefined],
  [302, '/login', ['/hook'], true],
  [301, 'another server', ['/hook'], false],
])(
  'a redirect %i to %s counts as a delivery only if the message was taken',
  async (status, to, paths, isFinal) => {
    const other = await receiver();
    const headers = { location: to.startsWith('/') ? to : other.url };
    const { url, requests } = await receiver(({ path }) => (path === '/hook' ? { status, headers } : {}));
    const error = await deliver('webhook', { url: `${url}/hook` }, { message: 'a' }).catch((cause) => cause);
    expect(error?.isFinal).toBe(isFinal);
    if (error) expect(error.message).toMatch(/answered 30\d .*set the service's URL/);
    expect([...requests, ...other.requests].map(({ path }) => path)).toEqual(paths);
  },
);

test('Slack gets a post, a reply in its thread, and an update; broken attachments cost no message', async () => {
  const { url, requests } = await receiver(() => ({ json: { ok: true, channel: 'C1', ts: '1.5' } }));
  const options = { token: 'xoxb', apiURL: `${url}/api/`, icon: ':boat:' };
  const thread = await deliver('slack', options, {
    message: 'one',
    slack: { groupingKey: 'g', attachments: '[{"title":"a"}]' },
  });
  await deliver(
    'slack',
    options,
    {
      message: 'two',
      slack: { groupingKey: 'g', deliveryPolicy: 'PostAndUpdate', attachments: '[{"a":"say "no""}]' },
    },
    { thread },
  );
  expect(
    requests.map(({ path, headers, body }) => [
      path,
      headers.authorization,
      Object.fromEntries(new URLSearchParams(body)),
    ]),
  ).toMatchObject([
    [
      '/api/chat.postMessage',
      'Bearer xoxb',
      { channel: 'ops', text: 'one', attachments: '[{"title":"a"}]', icon_emoji: ':boat:' },
    ],
    ['/api/chat.postMessage', 'Bearer xoxb', { text: 'two', thread_ts: '1.5' }],
    ['/api/chat.update', 'Bearer xoxb', { channel: 'C1', ts: '1.5', text: 'two' }],
  ]);
});

test.each([
  ['not_in_channel', false],
  ['invalid_blocks', true],
])("Slack's 200 with the error %s is no delivery", async (error, isFinal) => {
  const { url } = await receiver(() => ({ json: { ok: false, error } }));
  await expect(deliver('slack', { token: 't', apiURL: url }, { message: 'a' })).rejects.toMatchObject({
    isFinal,
    message: `Slack answered ${error}`,
  });
});

test('Teams gets an Adaptive Card, and one over its limit is refused here', async () => {
  const { url, requests } = await receiver(() => ({ status: 202 }));
  const options = { recipientUrls: { ops: url } };
  await deliver('teams-workflows', options, {
    message: 'text',
    'teams-workflows': { title: 'T', facts: '[{"name":"n","value":1}]' },
  });
  const body = [{ text: 'T' }, { text: 'text' }, { facts: [{ title: 'n', value: '1' }] }];
  expect(JSON.parse(requests[0]!.body)).toMatchObject({
    type: 'message',
    attachments: [
      { contentType: 'application/vnd.microsoft.card.adaptive', content: { type: 'AdaptiveCard', body } },
    ],
  });
  await expect(deliver('teams-workflows', options, { message: 'x'.repeat(30_000) })).rejects.toMatchObject({
    isFinal: true,
  });
});

test('GitHub gets a status, a deployment and a comment, and a repeat makes no second deployment or comment', async () => {
  const stored: Record<string, object[]> = { pulls: [{ number: 7 }], deployments: [], comments: [] };
  const { url, requests } = await receiver(({ method, path, body }) => {
    const list = stored[path.split('?')[0]!.split('/').at(-1)!];
    if (method === 'GET') return { json: list };
    list?.push({ id: 5, ...JSON.parse(body) });
    return { status: 201, json: { id: 5, token: 'ghs' } };
  });
  const privateKey = generateKeyPairSync('rsa', { modulusLength: 2048 }).privateKey.export({
    type: 'pkcs1',
    format: 'pem',
  });
  const github = {
    repoURLPath: 'git@example.com:acme/shop.git',
    revisionPath: 'abc',
    status: { state: 'success', label: 'cd' },
    deployment: { state: 'success', environment: 'prod', requiredContexts: [] },
    pullRequestComment: { content: 'live' },
  };
  for (const _ of [1, 2])
    await deliver(
      'github',
      { appID: '1', installationID: '2', privateKey, enterpriseBaseURL: url },
      { message: 'é'.repeat(200), github },
    );
  const writes = requests.filter(({ method }) => method !== 'GET');
  expect(
    writes.map(
      ({ method, path }) => `${method} ${path.replace('/api/v3', '').replace('/repos/acme/shop/', '')}`,
    ),
  ).toEqual([
    'POST /app/installations/2/access_tokens',
    'POST statuses/abc',
    'POST deployments',
    'POST deployments/5/statuses',
    'POST issues/7/comments',
    'POST /app/installations/2/access_tokens',
    'POST statuses/abc',
    'POST deployments/5/statuses',
    'PATCH issues/comments/5',
  ]);
  expect(writes[1]!.headers.authorization).toBe('Bearer ghs');
  expect(JSON.parse(writes[1]!.body)).toEqual({
    state: 'success',
    context: 'cd',
    description: `${'é'.repeat(137)}...`,
  });
});

test('mail has the key as its Message-ID, a subject stays one header, and only a lasting refusal is final', async () => {
  const server = await startMailServer();
  open.push(server);
  const options = {
    host: '127.0.0.1',
    port: server.port,
    from: 'cd@example.com',
    username: 'cd',
    password: 'right',
  };
  const mail = (recipient: string, more = {}) =>
    deliver(
      'email',
      { ...options, ...more },
      { message: 'body', email: { subject: 'a\r\nBcc: c@example.com' } },
      { recipient },
    );
  await mail('a@example.com, b@example.com');
  expect(server.mails).toMatchObject([
    {
      to: ['a@example.com', 'b@example.com'],
      user: 'cd',
      raw: expect.stringContaining('Message-ID: <k1@tiphys.io>'),
    },
  ]);
  expect(server.mails[0]!.raw).not.toMatch(/^Bcc/m);
  await expect(mail('nobody@example.com')).rejects.toMatchObject({ isFinal: true });
  await expect(mail('later@example.com')).rejects.toMatchObject({ isFinal: false });
  await expect(mail('a@example.com', { password: 'wrong' })).rejects.toMatchObject({
    isFinal: false,
    message: expect.stringContaining('EAUTH'),
  });
});
