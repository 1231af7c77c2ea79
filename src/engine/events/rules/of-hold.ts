import type { Application } from '../../../model/application.ts';
import { Annotation } from '../../../model/names.ts';
import { parseSigned } from '../../../model/signed.ts';
import { recordOf } from '../../../state/app-record.ts';
import type { RecordChange } from '../../../state/record-schema.ts';
import type { Derived } from './outbox.ts';

/** A person sets a hold by annotation. Its events belong to the write that copies it into the record or removes it. */
export function holdEvents(app: Application, change: RecordChange = {}): Derived[] {
  if (!('hold' in change)) return [];
  const [old, asked] = [recordOf(app).hold, app.metadata.annotations?.[Annotation.hold]];
  const { by, subject: end, reason } = parseSigned(asked ?? '');
  const actor = by || 'unknown';
  // `app unhold` writes a hold that ended in 1970.
  const isLifted = asked === undefined || Date.parse(end) === 0;
  const began: Derived[] =
    !isLifted && asked !== old
      ? [{ action: 'hold', outcome: 'Held', actor, reason: `until ${end}: ${reason}` }]
      : [];
  if (change.hold !== undefined || (old ?? asked) === undefined) return began;
  const held = parseSigned((isLifted ? old : asked) ?? '');
  const was = held.by ? `held by ${held.by}: ${held.reason}` : undefined;
  return [
    ...began,
    {
      action: 'unhold',
      outcome: isLifted ? 'Lifted' : 'Expired',
      actor: isLifted ? actor : undefined,
      reason: was,
    },
  ];
}
