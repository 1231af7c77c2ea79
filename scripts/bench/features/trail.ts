// Writes an audit trail in its stored form. The real writer would take minutes to fill one.
import { randomUUID } from 'node:crypto';
import { gzipSync } from 'node:zlib';
import type { Action, AuditEntry } from '../../../src/model/event.ts';
import { HEAD, type Part, PART_BYTES, partName, type Tier, TIERS } from '../../../src/state/trail/layout.ts';
import { linesOf, put } from '../../../src/state/trail/parts.ts';
import { getMap, type TrailAccess } from '../../../src/state/trail/read.ts';

const SPAN_MS = 80 * 86_400_000;
/** About what a full head adds to one part. */
const CHUNK = 100;
const ACTIONS: Readonly<Record<Tier, readonly Action[]>> = {
  decisions: ['rollback', 'hold', 'delete', 'confirm'],
  deployments: ['sync'],
  routine: ['start', 'status', 'health', 'self-heal'],
};

const randomHex = (): string => randomUUID().replaceAll('-', '');

/** About one of 1,000 apps, of which the first is `audited`. */
function entryAt(namespace: string, tier: Tier, ms: number, serial: number): AuditEntry {
  const number = (serial * 7) % 1000;
  const name = number === 0 ? 'audited' : `service-${number}`;
  return {
    time: new Date(ms).toISOString(),
    action: ACTIONS[tier][serial % ACTIONS[tier].length]!,
    actor: tier === 'decisions' ? `user-${serial % 50}@example.com` : 'tiphys',
    claimed: false,
    app: `${namespace}/${name}`,
    applicationSet: '',
    revision: `${randomHex()}${randomHex().slice(0, 8)}`,
    outcome: 'Succeeded',
    reason: 'successfully synced (all tasks run)',
    resources: [`Deployment ${name}/server`, `ConfigMap ${name}/settings`],
    id: randomHex().slice(0, 20),
    labels: { env: number % 4 === 0 ? 'prod' : 'test', team: `team-${number % 20}` },
  };
}

/** Writes `partsOf(limit)` full parts for each tier, spread over 80 days, and 20 entries in the head. Gives the count. */
export async function writeTrail(access: TrailAccess, partsOf: (limit: number) => number): Promise<number> {
  const startMs = Date.now() - SPAN_MS;
  let serial = 0;
  const entries = (tier: Tier, count: number, fromMs: number, everyMs: number): AuditEntry[] =>
    Array.from({ length: count }, (_, index) =>
      entryAt(access.namespace, tier, fromMs + index * everyMs, serial++),
    );
  const parts: Part[] = [];
  for (const [tier, limit] of Object.entries(TIERS) as [Tier, number][])
    for (let number = 0; number < partsOf(limit); number++) {
      const spanMs = SPAN_MS / partsOf(limit);
      const [fromMs, chunks] = [startMs + number * spanMs, [] as Buffer[]];
      let bytes = 0;
      while (bytes < PART_BYTES) {
        const chunk = gzipSync(linesOf(entries(tier, CHUNK, fromMs + (spanMs * bytes) / PART_BYTES, 0.01)));
        bytes += chunk.length;
        chunks.push(chunk);
      }
      const [oldest = '', newest = ''] = [fromMs, fromMs + spanMs + 1].map((ms) =>
        new Date(ms).toISOString(),
      );
      const part = { tier, number, oldest, newest, bytes };
      parts.push(part);
      const binaryData = { 'entries.gz': Buffer.concat(chunks).toString('base64') };
      await put(access, partName(part), undefined, {
        data: { move: '0', part: JSON.stringify(part) },
        binaryData,
      });
    }
  serial = Math.ceil(serial / 1000) * 1000;
  const data = {
    index: JSON.stringify({ moves: 1, parts }),
    entries: linesOf(entries('deployments', 20, Date.now(), 1)),
  };
  await put(access, HEAD, await getMap(access, HEAD), { data });
  return serial;
}
