import { randomBytes } from 'node:crypto';
import { Readable } from 'node:stream';
import { text } from 'node:stream/consumers';
import { load } from 'js-yaml';
import { expect, test, vi } from 'vitest';
import { chunksOf } from '../../src/cli/audit.ts';
import { KubeError } from '../../src/kube/errors.ts';
import type { AuditEntry } from '../../src/model/event.ts';
import { auditCsv } from '../../src/operate/audit/csv.ts';
import { createAuditCache } from '../../src/operate/audit/cache.ts';
import { openAudit, readAudit } from '../../src/operate/audit/read.ts';
import { TRAIL_MAPS } from '../../src/state/trail/layout.ts';
import { createTrailWriter } from '../../src/state/trail/write.ts';

const DAY_MS = 86_400_000;

/** ConfigMaps with the API server's preconditions and its limit of size. */
function store() {
  const maps = new Map<string, any>();
  let version = 0;
  const put = async (object: any) => {
    await new Promise(setImmediate);
    const { name, resourceVersion } = object.metadata;
    if (maps.get(name)?.metadata.resourceVersion !== resourceVersion)
      throw new KubeError({ status: 409, reason: 'Conflict', message: '' } as never);
    expect(TRAIL_MAPS).toContain(name);
    expect(
      JSON.stringify(object.data).length + 0.75 * JSON.stringify(object.binaryData ?? '').length,
    ).toBeLessThan(2 ** 20);
    return maps.set(name, { ...object, metadata: { name, resourceVersion: String(++version) } }).get(name);
  };
  const home = {
    get: async ({ name }: any) => maps.get(name),
    list: async () => [...maps.values()],
    create: put,
    replace: put,
    delete: async ({ name }: any) => maps.delete(name),
  };
  return {
    maps,
    home,
    writer: () => createTrailWriter({ home, namespace: 'argocd' } as never),
    read: () => readAudit({ client: home, namespace: 'argocd' } as never, {}),
  };
}

function entries(count: number, more: Partial<AuditEntry> = {}, size = 100): AuditEntry[] {
  const common = {
    actor: 'tiphys',
    claimed: false,
    app: 'argocd/web',
    applicationSet: '',
    revision: '',
    outcome: 'Succeeded',
    resources: [],
  };
  return Array.from({ length: count }, () => ({
    time: new Date().toISOString(),
    action: 'sync',
    ...common,
    reason: randomBytes(size).toString('base64'),
    ...more,
    id: randomBytes(8).toString('hex'),
    labels: {},
  }));
}

test('workers that write the same and other entries at once lose none, and a new worker repeats none', async () => {
  const { writer, read } = store();
  const shared = entries(1500);
  const own = [entries(500), entries(500, { action: 'approve' })];
  await Promise.all(own.map((mine) => writer()([...mine, ...shared], Date.now())));
  expect((await read()).entries).toHaveLength(2500);
  expect(await writer()(shared, Date.now())).toEqual([]);
});

test('a storm of self-heals fills its own tier, drops no approval, and the gap is told', async () => {
  const { writer, read, maps } = store();
  const write = writer();
  const approval = entries(1, { action: 'approve' });
  await write([...approval, ...entries(250, { action: 'self-heal' }, 50_000)], Date.now());
  const audit = await read();
  expect(audit.entries).toContainEqual(approval[0]);
  expect(audit.entries.length).toBeLessThan(240);
  expect(audit.gaps).toEqual([expect.stringContaining('dropped the self-heals')]);
  expect(maps.size).toBe(18);
});

test('entries of over 90 days go, and a deleted head costs only its own entries', async () => {
  const { writer, read, maps } = store();
  const thenMs = Date.now() - 91 * DAY_MS;
  await writer()(entries(1000, { action: 'approve', time: new Date(thenMs).toISOString() }), thenMs);
  expect([...maps.keys()]).toContain('tiphys-audit-decisions-0');
  await writer()(entries(1500), Date.now());
  expect([...maps.keys()].toSorted()).toEqual(['tiphys-audit', 'tiphys-audit-deployments-0']);
  const inHead = maps.get('tiphys-audit').data.entries.split('\n').length - 1;
  maps.delete('tiphys-audit');
  await writer()(entries(1500), Date.now());
  expect((await read()).entries).toHaveLength(3000 - inHead);
});

test('a long trail is read in order from either end, and a page reads only the parts that it shows', async () => {
  const { writer, home } = store();
  const actions = ['sync', 'approve', 'self-heal'] as const;
  const written = entries(120, {}, 40_000).map((entry, index) => ({
    ...entry,
    action: actions[index % 3],
    time: new Date(Date.now() - (120 - index) * 60_000).toISOString(),
  }));
  await writer()(written, Date.now());
  const get = vi.spyOn(home, 'get');
  const installation = { client: home, namespace: 'argocd', auditCache: createAuditCache() } as never;
  const newest = async () =>
    (await (await openAudit(installation, {})).batches('newest first', 5).next()).value;
  expect((await newest()).slice(0, 5)).toEqual(written.slice(-5).toReversed());
  expect(get.mock.calls.length).toBeLessThan(6);
  get.mockClear();
  await newest();
  expect(get).toHaveBeenCalledOnce();

  for (const order of ['oldest first', 'newest first'] as const) {
    const batches: string[][] = [];
    for await (const batch of (await openAudit(installation, {})).batches(order, 5))
      batches.push(batch.map(({ id }) => id));
    expect(batches.length).toBeGreaterThan(2);
    expect(order === 'oldest first' ? batches.flat() : batches.flat().toReversed()).toEqual(
      written.map(({ id }) => id),
    );
  }
  const later = entries(10, {}, 40_000);
  await writer()(later, Date.now());
  expect((await readAudit(installation, {})).entries).toHaveLength(130);
});

test.each(['ENV=Prod', '"a\\b"', 'größe', 'job,web', 'argocd/web false', 'line two'])(
  'a search finds %s',
  async (search) => {
    const { writer, home } = store();
    const [wanted] = entries(1, { reason: 'GRÖßE "a\\b" line\ntwo', resources: ['Job', 'web'] });
    await writer()([{ ...wanted, labels: { env: 'prod' } }, ...entries(1, { app: 'other/app' })], Date.now());
    const found = await readAudit({ client: home, namespace: 'argocd' } as never, { search });
    expect(found.entries.map(({ id }) => id)).toEqual([wanted.id]);
  },
);

test.each([0, 1, 3])('%i batches are printed as one document', async (count) => {
  const batches = Array.from({ length: count }, () => entries(2));
  const printed = (format: string) => text(Readable.from(chunksOf(Readable.from(batches), format)));
  expect(await printed('json')).toBe(`${JSON.stringify(batches.flat(), undefined, 2)}\n`);
  expect(load(await printed('yaml'))).toEqual(batches.flat());
  expect(await printed('csv')).toBe(auditCsv(batches.flat()));
  expect((await printed('wide')).split('\n')).toHaveLength(count === 0 ? 1 : 2 * count + 2);
});

test('text in a CSV stays text', () => {
  const [entry] = entries(1, {
    time: 'T',
    actor: '@eve',
    claimed: true,
    revision: '1.10',
    reason: '=1+1,"a"\nb',
    resources: ['Job a', 'Job b'],
  });
  expect(auditCsv([entry!]).split('\n').slice(1).join('\n')).toBe(
    `T,sync,'@eve (claimed),argocd/web,,'1.10,Succeeded,"'=1+1,""a""\nb","Job a; Job b"\n`,
  );
});
