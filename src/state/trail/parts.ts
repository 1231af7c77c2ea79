import { promisify } from 'node:util';
import { gzip } from 'node:zlib';
import { Kind } from '../../kube/kinds.ts';
import type { AuditEntry } from '../../model/event.ts';
import type { KubeObject } from '../../model/object.ts';
import {
  type Index,
  KEPT_MS,
  type Part,
  PART_BYTES,
  PART_SPAN_MS,
  partName,
  type Tier,
  tierOf,
  TIERS,
  TRAIL_LABEL,
} from './layout.ts';
import { bytesOf, entriesIn, getMap, type Head, moveOf, type TrailAccess } from './read.ts';

export const linesOf = (entries: readonly AuditEntry[]): string =>
  entries.map((entry) => `${JSON.stringify(entry)}\n`).join('');

/** Creates the ConfigMap, or replaces `old`. Fails with a conflict if another worker has written it meanwhile. */
export function put(
  { home, namespace }: TrailAccess,
  name: string,
  old: KubeObject | undefined,
  content: object,
): Promise<KubeObject> {
  const metadata = {
    name,
    namespace,
    labels: { [TRAIL_LABEL]: 'true' },
    resourceVersion: old?.metadata.resourceVersion,
  };
  const object = { apiVersion: 'v1', kind: 'ConfigMap', metadata, ...content };
  return old ? home.replace(object) : home.create(object);
}

/** Adds one tier's entries to its newest part, or starts a new part. The part records the move's number, so a retry adds nothing. */
async function moveTier(
  access: TrailAccess,
  index: Index,
  tier: Tier,
  entries: readonly AuditEntry[],
): Promise<Index> {
  const times = entries.map(({ time }) => time).toSorted();
  const [oldest = '', newest = ''] = [times[0], times.at(-1)];
  const last = index.parts.findLast((part) => part.tier === tier);
  const continued =
    last && last.bytes < PART_BYTES && Date.parse(newest) - Date.parse(last.oldest) < PART_SPAN_MS
      ? last
      : undefined;
  const number = continued?.number ?? (last?.number ?? -1) + 1;
  const name = partName({ tier, number });
  const old = await getMap(access, name);
  const isDone = moveOf(old) >= index.moves;
  // Gzip streams can be joined as they are.
  const added = isDone ? [] : [await promisify(gzip)(linesOf(entries))];
  const bytes = Buffer.concat([...(continued || isDone ? [bytesOf(old)] : []), ...added]);
  const part: Part = {
    tier,
    number,
    bytes: bytes.length,
    oldest: continued && continued.oldest < oldest ? continued.oldest : oldest,
    newest: continued && continued.newest > newest ? continued.newest : newest,
  };
  const data = { move: String(index.moves), part: JSON.stringify(part) };
  if (!isDone) await put(access, name, old, { data, binaryData: { 'entries.gz': bytes.toString('base64') } });
  const replaced = index.parts.find((other) => partName(other) === name);
  return {
    ...index,
    parts: [...index.parts.filter((other) => other !== replaced), part],
    dropped: replaced && !continued ? { ...index.dropped, [tier]: replaced.newest } : index.dropped,
  };
}

/** Moves a full head's entries to their parts. No worker adds to a full head, so two that do this at once write the same. */
export async function emptied(access: TrailAccess, { index, lines }: Head): Promise<Index> {
  const entries = entriesIn(lines);
  let next = index;
  for (const tier of Object.keys(TIERS) as Tier[]) {
    const own = entries.filter((entry) => tierOf(entry) === tier);
    if (own.length > 0) next = await moveTier(access, next, tier, own);
  }
  return { ...next, moves: index.moves + 1 };
}

export async function withoutExpired(
  { home, namespace }: TrailAccess,
  head: Head,
  nowMs: number,
): Promise<Head> {
  const isExpired = (time: string): boolean => Date.parse(time) < nowMs - KEPT_MS;
  const { parts } = head.index;
  for (const part of parts.filter(({ newest }) => isExpired(newest))) {
    const object = await getMap({ home, namespace }, partName(part));
    if (object && moveOf(object) < head.index.moves)
      await home.delete(
        { ...Kind.configMap, namespace, name: partName(part) },
        { resourceVersion: object.metadata.resourceVersion },
      );
  }
  const left = parts.filter((part) => !isExpired(part.newest));
  const [first] = entriesIn(head.lines.slice(0, head.lines.indexOf('\n') + 1));
  const lines =
    first && isExpired(first.time)
      ? linesOf(entriesIn(head.lines).filter(({ time }) => !isExpired(time)))
      : head.lines;
  return { ...head, index: { ...head.index, parts: left }, lines };
}
