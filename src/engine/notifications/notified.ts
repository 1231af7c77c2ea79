import { z } from 'zod';
import { digestOf } from '../../formats/digest.ts';
import { NOTE_PREFIX } from '../../model/names.ts';
import type { Subject } from '../events/rules/outbox.ts';
import type { Ledger } from './ledger.ts';
import { jsonOrNothing } from './services/types.ts';

/**
 * Argo CD's record of what it has sent. Tiphys reads it at a take-over or when a ledger is lost, and keeps it up to date
 * for a hand-back.
 */
export const NOTIFIED = 'notified.notifications.argoproj.io';
/** A copy of the ledger's `release`. Without it, a lost ledger would take an unrelated commit for a new deployment. */
export const RELEASE_NOTE = `${NOTE_PREFIX}notified-release`;

const MOST_KNOWN = 10;

const sentSchema = z.record(z.string(), z.number()).catch({});
const releaseSchema = z
  .object({ inputs: z.string(), revision: z.string().optional(), revisions: z.array(z.string()).optional() })
  .optional()
  .catch(undefined);

/** Marks this value of the annotation as merged, so that it cannot bring back a condition that was cleared since. */
export function markKnown(ledger: Ledger, text: string): Ledger {
  const { known = [] } = ledger;
  const digest = digestOf(text).slice(0, 12);
  return known.includes(digest) ? ledger : { ...ledger, known: [...known, digest].slice(-MOST_KNOWN) };
}

/** Merges a new value of the annotation into the ledger. Whoever wrote it has dealt with the events before `toldUntilMs`. */
export function mergeNotified(
  stored: Ledger,
  { metadata }: Subject,
): { ledger: Ledger; toldUntilMs: number } {
  const text = metadata.annotations?.[NOTIFIED];
  const ledger = text === undefined ? stored : markKnown(stored, text);
  if (ledger === stored) return { ledger, toldUntilMs: 0 };
  const sent = sentSchema.parse(jsonOrNothing(text));
  const release = ledger.release ?? releaseSchema.parse(jsonOrNothing(metadata.annotations?.[RELEASE_NOTE]));
  return {
    ledger: { ...ledger, release, notified: { ...ledger.notified, ...sent } },
    toldUntilMs: (Math.max(0, ...Object.values(sent)) + 1) * 1000,
  };
}
