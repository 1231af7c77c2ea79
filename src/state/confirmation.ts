import { z } from 'zod';
import type { Application } from '../model/application.ts';
import { NOTE_PREFIX } from '../model/names.ts';
import { parseStoredJson } from '../model/schema.ts';

export const CONFIRMATION_NOTE = `${NOTE_PREFIX}confirmation`;
/** The same kind of annotation, for an ApplicationSet that is about to delete the app. */
export const RETIREMENT_NOTE = `${NOTE_PREFIX}retirement`;

const waitingSchema = z.object({
  group: z.string(),
  kind: z.string(),
  namespace: z.string(),
  name: z.string(),
  /** Why deleting this object needs confirmation. */
  reason: z.string(),
});

const confirmationSchema = z.object({
  /** Identifies the one sync or deletion to which this confirmation applies. */
  scope: z.string(),
  /** Short UID digests of the objects that await confirmation, and of those that are confirmed. */
  waiting: z.array(z.string()),
  confirmed: z.array(z.string()),
  /** The names of the first few waiting objects. An annotation has no room for thousands. */
  named: z.array(waitingSchema),
  /** The users who have confirmed, in order. */
  by: z.array(z.string()),
  /**
   * The value of Argo CD's `deletion-approved` annotation when this was written. That value cannot confirm
   * again.
   */
  spent: z.string().optional(),
  /** The newest revisions of the app's source when the sync first waited. */
  newest: z.array(z.string()).optional(),
});

/** What a sync or a deletion has asked a person to confirm, and what has been confirmed. */
export type Confirmation = z.infer<typeof confirmationSchema>;
export type WaitingObject = z.infer<typeof waitingSchema>;

/**
 * Parses the confirmation annotation. A missing or damaged one confirms nothing, so the user is asked again.
 */
export function confirmationNoteOf(
  { metadata }: Application,
  name = CONFIRMATION_NOTE,
): Confirmation | undefined {
  return parseStoredJson(confirmationSchema, metadata.annotations?.[name]);
}
