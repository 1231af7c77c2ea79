import type { Application } from '../../../model/application.ts';
import { Annotation, ARGO_GROUP } from '../../../model/names.ts';
import { type Confirmation, confirmationNoteOf, RETIREMENT_NOTE } from '../../../state/confirmation.ts';
import { answeredBy, objectId, operationAsks } from './answer.ts';

// An ApplicationSet may need a confirmation before it deletes (retires) an app. That question has its own annotation,
// because a sync of the app may be waiting for another confirmation at the same time.

type Annotations = Readonly<Record<string, string | undefined>>;

export function retirementOf(app: Application): Confirmation | undefined {
  const note = confirmationNoteOf(app, RETIREMENT_NOTE);
  const isCurrent = app.metadata.deletionTimestamp === undefined && note?.waiting[0] === objectId(app);
  return isCurrent ? note : undefined;
}

/** Who has confirmed that the app's set may delete it, if anyone has. */
export function retirementConfirmedBy(app: Application): string | undefined {
  const note = retirementOf(app);
  if (note === undefined) return undefined;
  // Argo CD's annotation does not say which question it answers. It goes to a waiting sync, which is shown first.
  const stamp = app.metadata.annotations?.[Annotation.deletionApproved];
  const isTaken = operationAsks(app) || stamp === confirmationNoteOf(app)?.spent;
  return answeredBy(app, isTaken ? { ...note, spent: stamp } : note, app.metadata.creationTimestamp);
}

/** The annotations that ask for a confirmation of the app's deletion. Empty if that has already been asked. */
export function askingToRetire(app: Application, reason: string): Annotations {
  if (retirementOf(app) !== undefined) return {};
  const note: Confirmation = {
    scope: `retirement ${app.metadata.resourceVersion}`,
    waiting: [objectId(app)],
    confirmed: [],
    named: [
      {
        group: ARGO_GROUP,
        kind: 'Application',
        namespace: app.metadata.namespace ?? '',
        name: app.metadata.name,
        reason,
      },
    ],
    by: [],
    spent: app.metadata.annotations?.[Annotation.deletionApproved],
  };
  return { [RETIREMENT_NOTE]: JSON.stringify(note) };
}

/** The annotations that withdraw the question when the set generates the app again. Any answer to it becomes void. */
export const NOT_RETIRING: Annotations = { [RETIREMENT_NOTE]: undefined };
