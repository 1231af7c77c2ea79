import { lostRace, retryConflicts } from '../../kube/conflicts.ts';
import type { AuditEntry } from '../../model/event.ts';
import { HEAD, HEAD_CHARACTERS, tierOf } from './layout.ts';
import { emptied, linesOf, put, withoutExpired } from './parts.ts';
import { type Head, headOf, readHead, readPart, type TrailAccess } from './read.ts';

/** One write adds no more than this to the head. */
const BATCH_CHARACTERS = 256 * 1024;

/** The entries that the trail lacks. It reads only the parts whose newest entry is no older than one of them. */
async function notYetIn(
  access: TrailAccess,
  head: Head,
  entries: readonly AuditEntry[],
): Promise<AuditEntry[]> {
  const idsIn = (lines: string): Set<string> =>
    new Set(Array.from(lines.matchAll(/,"id":"(\w+)","labels"/g), ([, id = '']) => id));
  const inHead = idsIn(head.lines);
  let left = entries.filter(({ id }) => !inHead.has(id));
  for (const part of head.index.parts) {
    if (!left.some((entry) => tierOf(entry) === part.tier && entry.time <= part.newest)) continue;
    const inPart = idsIn(await readPart(access, part));
    left = left.filter(({ id }) => !inPart.has(id));
  }
  return left;
}

/** The writer appends the entries that the trail lacks, and returns them. Calls must not overlap; other workers may write. */
export function createTrailWriter(
  access: TrailAccess,
): (entries: readonly AuditEntry[], nowMs: number) => Promise<AuditEntry[]> {
  let known: Head | undefined;

  async function writeSome(
    entries: readonly AuditEntry[],
    nowMs: number,
  ): Promise<[AuditEntry[], AuditEntry[]]> {
    const head = known ?? (await readHead(access));
    known = undefined;
    const missing = await notYetIn(access, head, entries);
    if (missing.length === 0) return [[], []];
    const roomy =
      head.lines.length < HEAD_CHARACTERS ? head : { ...head, index: await emptied(access, head), lines: '' };
    const { index, lines } = await withoutExpired(access, roomy, nowMs);
    let room = BATCH_CHARACTERS;
    const batch = missing.filter(
      (entry, place) => (room -= Buffer.byteLength(JSON.stringify(entry))) > 0 || place === 0,
    );
    known = headOf(
      await put(access, HEAD, head.object, {
        data: { index: JSON.stringify(index), entries: lines + linesOf(batch) },
      }),
    );
    return [batch, missing.slice(batch.length)];
  }

  return async (entries, nowMs) => {
    const added: AuditEntry[] = [];
    for (let left = entries; left.length > 0;) {
      const waiting = left;
      const [written, rest] = await retryConflicts(() => writeSome(waiting, nowMs), lostRace);
      added.push(...written);
      left = rest;
    }
    return added;
  };
}
