import { once } from 'node:events';
import { copyFileSync, readFileSync, writeFileSync } from 'node:fs';
import { connect, createSecureServer } from 'node:http2';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';
import type { Connection } from '@temporalio/client';
import { afterAll, expect, test } from 'vitest';
import { SearchAttribute } from '../../src/model/search-attributes.ts';
import { configMap, createRepo, output, temporaryFolder, uniqueName, useWorld } from '../support/index.ts';

const API_KEY = 'a-key-for-temporal';
const gate = { key: API_KEY, admitsOperators: true };
const world = await useWorld({ worker: false });
const dir = temporaryFolder('tls');
const file = (name: string) => join(dir, name);

async function certificate(name: string, ...more: string[]) {
  const key = '-x509 -nodes -newkey ec -pkeyopt ec_paramgen_curve:P-256'.split(' ');
  await output(
    'openssl',
    ['req', ...key, '-subj', `/CN=${name}`, '-keyout', `${name}.key`, '-out', `${name}.crt`, ...more],
    { cwd: dir },
  );
}
const signed = ['-CA', 'ca.crt', '-CAkey', 'ca.key', '-addext', 'basicConstraints=CA:false'];
// A company hands out the intermediate that signed its servers, and not the root.
await certificate('root');
await certificate('ca', '-CA', 'root.crt', '-CAkey', 'root.key');
await certificate('server', ...signed, '-addext', 'subjectAltName=DNS:temporal.test,IP:127.0.0.1');
await certificate('client', ...signed);
writeFileSync(file('api-key'), `${API_KEY}\n`);

// The dev server has no TLS, so a proxy in front of it asks for a client certificate and the key.
const upstream = connect(`http://${world.temporalServer.address}`).on('error', () => undefined);
const [ca, cert, key] = ['ca.crt', 'server.crt', 'server.key'].map((name) => readFileSync(file(name)));
const proxy = createSecureServer({
  ca: [ca, readFileSync(file('root.crt'))],
  cert,
  key,
  requestCert: true,
  rejectUnauthorized: true,
});
proxy.on('stream', (stream, { authorization, ...headers }) => {
  stream.on('error', () => undefined);
  const isDenied = !gate.admitsOperators && headers[':path']?.includes('OperatorService');
  if (authorization !== `Bearer ${gate.key}` || isDenied) {
    const refusal = {
      'content-type': 'application/grpc',
      'grpc-status': isDenied ? '7' : '16',
      'grpc-message': isDenied ? 'no operator' : 'wrong API key',
    };
    return stream.respond(refusal, { endStream: true });
  }
  const call = upstream.request({ ...headers, ':scheme': 'http' }).on('error', () => stream.close());
  let trailers = {};
  call.on('trailers', (received) => (trailers = received));
  call.on('response', (answer) => {
    if (stream.closed) return;
    const endStream = 'grpc-status' in answer;
    stream.respond(answer, { waitForTrailers: !endStream, endStream });
    if (!endStream) call.pipe(stream.on('wantTrailers', () => stream.sendTrailers(trailers)));
  });
  stream.on('close', () => call.close()).pipe(call);
});
const sessions = new Set<{ destroy(): void }>();
proxy.on('session', (session) => sessions.add(session));
await once(proxy.listen(0, '127.0.0.1'), 'listening');
afterAll(() => {
  upstream.destroy();
  proxy.close();
});

const namespace = uniqueName('production');
const env = {
  TIPHYS_TEMPORAL_ADDRESS: `127.0.0.1:${(proxy.address() as AddressInfo).port}`,
  TIPHYS_TEMPORAL_NAMESPACE: namespace,
  TIPHYS_TEMPORAL_TLS_CA: file('ca.crt'),
  TIPHYS_TEMPORAL_TLS_CERT: file('client.crt'),
  TIPHYS_TEMPORAL_TLS_KEY: file('client.key'),
  TIPHYS_TEMPORAL_TLS_SERVER_NAME: 'temporal.test',
  TIPHYS_TEMPORAL_API_KEY_FILE: file('api-key'),
};

test('a worker waits for its Temporal namespace, and then syncs over mTLS with an API key', async () => {
  const worker = await world.startWorker({ env, wait: false });
  await world.until('it misses the namespace', worker.log, (log) =>
    log.includes(`Namespace ${namespace} is not found`),
  );
  await world.temporal.workflowService.registerNamespace({
    namespace,
    workflowExecutionRetentionPeriod: { seconds: 86_400 },
  });
  const app = await world.createApp({ repo: await createRepo({ 'a.yaml': configMap('a') }) });
  await app.untilHealthy();
  const execution = { workflowId: `sync/${world.namespace}/${app.name}` };
  const described = await world.temporal.workflowService.describeWorkflowExecution({ namespace, execution });
  expect(described.executionConfig?.taskQueue?.name).toBe(world.namespace);
  expect(worker.log()).not.toContain(API_KEY);
  await worker.kill();
});

test('a server that is named by its IP address must have it in its certificate', async () => {
  const temporalLine = async (name?: string) => {
    const { stdout } = await world.tiphys(['doctor'], {
      env: { ...env, TIPHYS_TEMPORAL_TLS_SERVER_NAME: name },
    });
    return /^\w+ +Temporal .*/m.exec(stdout)?.[0];
  };
  expect(await Promise.all([temporalLine(), temporalLine('127.0.0.9')])).toEqual([
    expect.stringMatching(/^ok/),
    expect.stringMatching(/^fail.*altnames/),
  ]);
});

test('with a wrong key it says so and waits; with half a certificate it does not start', async () => {
  const wrong = { ...env, TIPHYS_TEMPORAL_API_KEY_FILE: undefined, TIPHYS_TEMPORAL_API_KEY: 'a guess' };
  const worker = await world.startWorker({ env: wrong, wait: false });
  await world.until('it says why', worker.log, (log) => /wrong API key.*waiting for Temporal/.test(log));
  await worker.kill();
  const { code, stderr } = await world.tiphys(['worker'], {
    env: { ...env, TIPHYS_TEMPORAL_TLS_KEY: undefined },
  });
  expect([code, stderr]).toEqual([
    2,
    expect.stringContaining('--temporal-tls-cert and --temporal-tls-key must be given together'),
  ]);
});

test('a worker is not ready while search attributes are missing that it may not register', async () => {
  gate.admitsOperators = false;
  const bare = uniqueName('cloud');
  await world.temporal.workflowService.registerNamespace({
    namespace: bare,
    workflowExecutionRetentionPeriod: { seconds: 86_400 },
  });
  const { operatorService } = world.temporal.connection as Connection;
  const add = (names: string[]) =>
    operatorService.addSearchAttributes({
      namespace: bare,
      searchAttributes: Object.fromEntries(names.map((name) => [name, 2])),
    });
  const { app, ...others } = SearchAttribute;
  await add(Object.values(others));
  const worker = await world.startWorker({ env: { ...env, TIPHYS_TEMPORAL_NAMESPACE: bare }, wait: false });
  const readiness = async () => {
    const answer = await fetch(`${await worker.url()}/readyz`);
    return `${answer.status} ${await answer.text()}`;
  };
  await world.until('it names what is missing', readiness, (text) =>
    /^503.*create TiphysApp as Keywords/s.test(text),
  );
  await add([app]);
  await world.until('it is ready', readiness, (text) => text.startsWith('200'));
  await worker.kill();
  gate.admitsOperators = true;
});

test('a worker goes on syncing after its CA, its certificate and its API key are rotated', async () => {
  const worker = await world.startWorker({ env });
  await certificate('ca');
  await certificate('server', ...signed, '-addext', 'subjectAltName=DNS:temporal.test');
  await certificate('next', ...signed);
  copyFileSync(file('next.crt'), file('client.crt'));
  await world.until('it notices half a rotation', worker.log, (log) =>
    /mismatch.*keeping the old ones/.test(log),
  );
  copyFileSync(file('next.key'), file('client.key'));
  writeFileSync(file('api-key'), (gate.key = 'the-next-key'));
  const read = (name: string) => readFileSync(file(name));
  proxy.setSecureContext({ ca: read('ca.crt'), cert: read('server.crt'), key: read('server.key') });
  for (const session of sessions) session.destroy();

  const app = await world.createApp({ repo: await createRepo({ 'a.yaml': configMap('a') }) });
  await app.untilHealthy();
  expect(worker.log()).not.toContain(gate.key);
  expect(await worker.stop('SIGTERM', 60_000)).toBe(0);
});
