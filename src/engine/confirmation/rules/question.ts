import { compareText } from '../../../formats/compare-text.ts';
import type { Application } from '../../../model/application.ts';
import { Annotation } from '../../../model/names.ts';
import { keyOf, keyText, type KubeObject } from '../../../model/object.ts';
import type { AppChange } from '../../../state/applications.ts';
import { publicMessage } from '../../../state/conditions.ts';
import { CONFIRMATION_NOTE, type Confirmation, type WaitingObject } from '../../../state/confirmation.ts';
import {
  answeredBy,
  currentConfirmation,
  objectId,
  operationAsks,
  questionId,
  scopeOf,
  settledConfirmation,
} from './answer.ts';
import type { Objection } from '../../removal/rules/types.ts';
import { retirementConfirmedBy, retirementOf } from './retirement.ts';

const MAX_NAMED = 150;
const MAX_REASON_LENGTH = 300;

/** A live object that the gate holds back until someone confirms. */
export interface Unconfirmed {
  readonly live: KubeObject;
  readonly reason: string;
}

export function unconfirmedOf(
  judged: readonly { readonly live?: KubeObject; readonly objection?: Objection }[],
): Unconfirmed[] {
  return judged.flatMap(({ live, objection }) =>
    live && objection?.kind === 'confirm' ? [{ live, reason: objection.message }] : [],
  );
}

/** The deletions that are waiting for a person's confirmation. */
export interface Question {
  readonly id: string;
  readonly asker: 'sync' | 'deletion' | 'set';
  readonly named: readonly WaitingObject[];
  /** How many more objects are waiting than `named` lists. */
  readonly unnamed: number;
}

export function openQuestion(app: Application): Question | undefined {
  const own = operationAsks(app) ? currentConfirmation(app) : undefined;
  const note = own ?? retirementOf(app);
  if (note === undefined || (own ? answeredBy(app, own) : retirementConfirmedBy(app))) return undefined;
  const asker = own === undefined ? 'set' : app.metadata.deletionTimestamp ? 'deletion' : 'sync';
  return { id: questionId(note), asker, named: note.named, unnamed: note.waiting.length - note.named.length };
}

/** The value of the annotation that answers a question. */
export function answerTo({ id }: Question, username: string | undefined): string {
  return username === undefined ? id : `${id} ${username}`;
}

function written(app: Application, note: Confirmation): AppChange {
  const spent = app.metadata.annotations?.[Annotation.deletionApproved];
  const text = JSON.stringify({ ...note, spent });
  return { annotations: { [CONFIRMATION_NOTE]: text, [Annotation.confirmed]: undefined } };
}

/** Records an answer and removes its annotation, so that it cannot be used twice. */
export function withAnswerTaken(app: Application): AppChange {
  const note = currentConfirmation(app);
  const settled = note && answeredBy(app, note) !== undefined && settledConfirmation(app);
  return settled ? written(app, settled) : {};
}

/**
 * Records the objects that wait for a confirmation now. An answer that arrived meanwhile confirms only the objects
 * that were waiting before.
 */
export function withQuestion(
  app: Application,
  objects: readonly Unconfirmed[],
  newest?: readonly string[],
): AppChange {
  const [before, settled] = [currentConfirmation(app), settledConfirmation(app)];
  if (before === undefined && objects.length === 0) return {};
  const justConfirmed = new Set(before?.by.length === settled?.by.length ? [] : before?.waiting);
  const open = objects
    .filter(({ live }) => !justConfirmed.has(objectId(live)))
    .toSorted((a, b) => compareText(keyText(keyOf(a.live)), keyText(keyOf(b.live))));
  return written(app, {
    scope: scopeOf(app),
    waiting: open.map(({ live }) => objectId(live)),
    confirmed: settled?.confirmed ?? [],
    named: open
      .slice(0, MAX_NAMED)
      .map(({ live, reason }) => ({ ...keyOf(live), reason: publicMessage(reason, MAX_REASON_LENGTH) })),
    by: settled?.by ?? [],
    newest: settled?.newest ?? (newest && [...newest]),
  });
}
