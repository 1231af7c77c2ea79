import { digestOf } from '../../../formats/digest.ts';
import type { Application } from '../../../model/application.ts';
import { Annotation } from '../../../model/names.ts';
import { keyOf, keyText, type KubeObject } from '../../../model/object.ts';
import { revisionsOf } from '../../../model/target.ts';
import { type Confirmation, confirmationNoteOf } from '../../../state/confirmation.ts';
import { progressOf } from '../../../state/progress.ts';
import { isRunning } from '../../../state/operation.ts';

/** How far the clock of the person who confirms may be ahead of ours. */
const CLOCK_SKEW_MS = 5000;

/**
 * Identifies the operation that a confirmation belongs to: the app's deletion, or else its latest sync. A retry that
 * moves to another revision gets a new scope.
 */
export function scopeOf(app: Application): string {
  if (app.metadata.deletionTimestamp !== undefined) return `deletion ${app.metadata.uid}`;
  return `sync ${progressOf(app).id} ${revisionsOf(app.status?.operationState?.syncResult).join()}`;
}

/** A short ID for one object, from its UID. An object that is recreated with the same name gets a different ID. */
export function objectId({ metadata }: Pick<KubeObject, 'metadata'>): string {
  return digestOf(metadata.uid).slice(0, 10);
}

/** The app's confirmation annotation, unless it is left over from an earlier operation. */
export function currentConfirmation(app: Application): Confirmation | undefined {
  const note = confirmationNoteOf(app);
  return note?.scope === scopeOf(app) ? note : undefined;
}

/** The ID that an answer must quote. It changes with the set of waiting objects and after each answer (G15). */
export function questionId({ scope, waiting, by }: Confirmation): string {
  return digestOf([scope, waiting, by.length]);
}

/** Whether the app's running sync or its deletion is waiting for a confirmation. */
export function operationAsks(app: Application): boolean {
  const syncWaits = isRunning(app.status?.operationState) && progressOf(app).waiting === 'confirmation';
  const isHeld = app.metadata.deletionTimestamp !== undefined || syncWaits;
  return isHeld && Boolean(currentConfirmation(app)?.waiting.length);
}

/** The time in Argo CD's `deletion-approved` annotation, unless that is older than the sync or the deletion. */
function approvedAtMs(
  { metadata, status }: Application,
  since = metadata.deletionTimestamp ?? status?.operationState?.startedAt ?? '',
): number | undefined {
  const atMs = Date.parse(metadata.annotations?.[Annotation.deletionApproved] ?? '');
  return atMs >= Date.parse(since) ? atMs : undefined;
}

/** Who confirmed the waiting deletions, if anyone did. If the answer has no user name, this names its annotation. */
export function answeredBy(app: Application, note: Confirmation, since?: string): string | undefined {
  if (note.waiting.length === 0) return undefined;
  const annotations = app.metadata.annotations ?? {};
  const [id, ...name] = (annotations[Annotation.confirmed] ?? '').split(' ');
  if (id === questionId(note)) return name.join(' ') || `the annotation ${Annotation.confirmed}`;
  const isNew =
    annotations[Annotation.deletionApproved] !== note.spent && approvedAtMs(app, since) !== undefined;
  return isNew ? `the annotation ${Annotation.deletionApproved}` : undefined;
}

/** The current confirmation with any new answer applied, so that the objects that were waiting are now confirmed. */
export function settledConfirmation(app: Application): Confirmation | undefined {
  const note = currentConfirmation(app);
  const by = note && answeredBy(app, note);
  if (note === undefined || by === undefined) return note;
  const confirmed = [...new Set([...note.confirmed, ...note.waiting])];
  return { ...note, waiting: [], named: [], confirmed, by: [...note.by, by] };
}

/**
 * The flagged resources that Argo CD's `deletion-approved` annotation confirms. Argo CD's UI offers the confirmation
 * as soon as the app is deleted, so the annotation may arrive before a worker has asked.
 */
function approvedInAdvance(app: Application, nowMs: number): Set<string> {
  const { annotations, deletionTimestamp } = app.metadata;
  const isUnused =
    deletionTimestamp && annotations?.[Annotation.deletionApproved] !== confirmationNoteOf(app)?.spent;
  const counts = isUnused && (approvedAtMs(app) ?? Infinity) <= nowMs + CLOCK_SKEW_MS;
  const flagged = counts ? app.status?.resources?.filter((entry) => entry.requiresDeletionConfirmation) : [];
  return new Set(flagged?.map(keyText));
}

/** Returns a test of whether a person has confirmed that the app's running sync or deletion may delete an object. */
export function confirmedIn(app: Application, nowMs: number): (live: KubeObject) => boolean {
  const ids = new Set(settledConfirmation(app)?.confirmed);
  const flagged = approvedInAdvance(app, nowMs);
  return (live) => (ids.size > 0 && ids.has(objectId(live))) || flagged.has(keyText(keyOf(live)));
}
