import type { Application } from '../../../model/application.ts';
import { describeKey } from '../../../model/object.ts';
import { recordOf, storedRecordOf } from '../../../state/app-record.ts';
import type { RecordChange } from '../../../state/record-schema.ts';
import type { AppChange } from '../../../state/applications.ts';
import { someOf } from '../../../state/conditions.ts';
import { isRunning } from '../../../state/operation.ts';
import { stagesOf } from '../../finalize/rules/stages.ts';
import { owningSetName } from '../../sets/rules/ownership.ts';
import { momentOf, operationMoment } from './moment.ts';
import { confirmationEvents } from './of-confirmation.ts';
import { deletionOf } from './of-deletion.ts';
import { holdEvents } from './of-hold.ts';
import { ENDINGS, operationEvents } from './of-operation.ts';
import { bounded, type Derived, type Outbox, stamped } from './outbox.ts';

/** An app's first status causes an event only if it is one of these. */
const BAD_FIRST = ['Degraded', 'Unknown'];

/**
 * The first write to an app that no controller has compared. A client may create an app with an empty status, or with one
 * copied from another app. Kubernetes does not record who created it, so only an owning set can be named.
 */
export function creationEvents(before: Application): Derived[] {
  const { sync, reconciledAt } = before.status ?? {};
  const isCopied = reconciledAt !== undefined && reconciledAt < (before.metadata.creationTimestamp ?? '');
  if ((sync?.status && !isCopied) || storedRecordOf(before)) return [];
  const set = owningSetName(before);
  return [{ action: 'create', outcome: 'Succeeded', ...(set ? { set } : { actor: 'unknown' }) }];
}

function statusEvents(before: Application, after: Application): Derived[] {
  return (['sync', 'health'] as const).flatMap((field): Derived[] => {
    const [from = '', outcome = ''] = [before, after].map((app) => app.status?.[field]?.status);
    if (from === outcome || outcome === '' || (from === '' && !BAD_FIRST.includes(outcome))) return [];
    const unwell =
      outcome === 'Degraded'
        ? after.status?.resources?.filter(({ health }) => health?.status === outcome)
        : [];
    const reason = someOf(
      unwell?.map((resource) => `${describeKey(resource)}: ${resource.health?.message ?? outcome}`) ?? [],
    );
    return [{ action: field === 'sync' ? 'status' : 'health', from, outcome, reason }];
  });
}

export interface AppOutbox extends Outbox {
  /** Notifications are configured, so the record must note when the status has not been compared since the last sync. */
  readonly hasTriggers: boolean;
}

/** The record fields for one write to an app: adds the write's events, and drops those that have been handed on. */
export function eventRecord(
  before: Application,
  after: Application,
  change: Pick<AppChange, 'record' | 'events'>,
  outbox: AppOutbox,
): RecordChange {
  const isOver =
    after.metadata.deletionTimestamp && stagesOf(before).length > 0 && stagesOf(after).length === 0;
  const drafts: Derived[] = [
    ...creationEvents(before),
    ...statusEvents(before, after),
    ...holdEvents(before, change.record),
    ...confirmationEvents(before, after),
    ...(change.events ?? []),
    ...operationEvents(before, after),
    ...(isOver ? [deletionOf(after)] : []),
  ];
  const { events = [], uncompared: lagged } = recordOf(before);
  const state = after.status?.operationState;
  const isCompared =
    change.record?.compared !== undefined || before.status?.reconciledAt !== after.status?.reconciledAt;
  const hasEnded = drafts.some(({ action }) => ENDINGS.includes(action));
  const uncompared =
    (hasEnded ? outbox.hasTriggers : lagged && !isCompared && !isRunning(state)) || undefined;
  if (drafts.length === 0) return { uncompared };
  const moment = {
    ...momentOf(after),
    replaced:
      lagged && (hasEnded || isRunning(state)) ? operationMoment(before.status?.operationState) : undefined,
    inputs: (change.record?.compared ?? recordOf(before).compared)?.inputs,
    uncompared,
  };
  const added = stamped(before, drafts, outbox.nowMs, { last: events.at(-1), moment });
  return { uncompared, events: bounded([...events.filter((event) => !outbox.isTold(event)), ...added]) };
}
