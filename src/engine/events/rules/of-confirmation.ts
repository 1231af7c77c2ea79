import type { Application } from '../../../model/application.ts';
import { describeKey } from '../../../model/object.ts';
import { someOf } from '../../../state/conditions.ts';
import { confirmationNoteOf } from '../../../state/confirmation.ts';
import { openQuestion } from '../../confirmation/rules/question.ts';
import type { Derived } from './outbox.ts';

/** The events of a write that accepts a confirmation of a deletion, or asks for a new one. */
export function confirmationEvents(before: Application, after: Application): Derived[] {
  const [old, note] = [confirmationNoteOf(before), confirmationNoteOf(after)];
  const answers = note?.by.slice(old?.scope === note.scope ? old.by.length : 0) ?? [];
  const resources = old?.named.map(describeKey);
  const events = answers.map((actor): Derived => ({
    action: 'confirm',
    outcome: 'Confirmed',
    actor: actor || 'unknown',
    resources,
  }));
  const question = openQuestion(after);
  if (question === undefined || question.id === openQuestion(before)?.id) return events;
  const reason = someOf([...new Set(question.named.map((object) => object.reason))]);
  return [
    ...events,
    { action: 'confirm', outcome: 'Waiting', reason, resources: question.named.map(describeKey) },
  ];
}
