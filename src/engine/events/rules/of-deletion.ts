import { z } from 'zod';
import type { Application } from '../../../model/application.ts';
import { ARGO_API_VERSION, NOTE_PREFIX } from '../../../model/names.ts';
import { describeKey, keyOf, type KubeObject, type ObjectMeta } from '../../../model/object.ts';
import { parseStoredJson } from '../../../model/schema.ts';
import { recordOf } from '../../../state/app-record.ts';
import type { RecordChange } from '../../../state/record-schema.ts';
import { retirementConfirmedBy } from '../../confirmation/rules/retirement.ts';
import { stagesOf } from '../../finalize/rules/stages.ts';
import type { Told } from './entries.ts';
import { type Derived, someResources, stampedOne } from './outbox.ts';

/** Kubernetes does not record who deletes an object, so the CLI and a set write this annotation just before they do. */
const DELETER_NOTE = `${NOTE_PREFIX}deleted-by`;
/** An older note is from an attempt that failed, and says nothing about this deletion. */
const NOTE_VALID_MS = 60_000;

const deleterSchema = z.object({
  actor: z.string().optional(),
  set: z.string().optional(),
  atMs: z.number(),
});
type Deleter = Pick<Derived, 'actor' | 'set'>;

/** The annotations to write before deleting an app. If it is being deleted already, the first deleter stands. */
export function deleterNote(app: Application, deleter: Deleter, nowMs: number): Record<string, string> {
  return app.metadata.deletionTimestamp
    ? {}
    : { [DELETER_NOTE]: JSON.stringify({ ...deleter, atMs: nowMs }) };
}

function deleterOf({ metadata }: Application): Deleter {
  const { atMs = Number.NaN, ...deleter } =
    parseStoredJson(deleterSchema, metadata.annotations?.[DELETER_NOTE]) ?? {};
  return Math.abs(Date.parse(metadata.deletionTimestamp ?? '') - atMs) < NOTE_VALID_MS ? deleter : {};
}

/** Records the resources' names before they are deleted, because a later pass of the deletion no longer finds them. */
export function aboutToDelete(app: Application, objects: readonly KubeObject[]): RecordChange {
  const { deleting = [] } = recordOf(app);
  const names = [...new Set([...deleting, ...objects.map((live) => describeKey(keyOf(live)))])];
  const isCutShort = /^and \d+ more$/.test(deleting.at(-1) ?? '');
  return isCutShort || names.length === 0 ? {} : { deleting: someResources(names.toSorted()) };
}

/** The last event of an app. If a person confirmed that its set may delete it, that person is the actor. */
export function deletionOf(app: Application): Derived {
  const { deleting: resources, deployed } = recordOf(app);
  const { actor, set } = deleterOf(app);
  const confirmedBy = retirementConfirmedBy({
    ...app,
    metadata: { ...app.metadata, deletionTimestamp: undefined },
  });
  const deletion = {
    action: 'delete',
    actor: actor || confirmedBy || (set ? undefined : 'unknown'),
    set,
    revision: deployed?.revisions.join(', '),
    resources,
  } as const;
  if (stagesOf(app).length > 0)
    return {
      ...deletion,
      outcome: 'Interrupted',
      reason: 'its finalizers were removed, so resources may be left',
    };
  return {
    ...deletion,
    outcome: 'Succeeded',
    reason: resources ? undefined : 'no resource was deleted with it',
  };
}

/** The deletion of an app of which only the names and labels are left. */
export function missedDeletion(metadata: ObjectMeta, noticedAtMs: number): Told {
  const spec = { project: '', destination: {} };
  const subject: Application = { apiVersion: ARGO_API_VERSION, kind: 'Application', metadata, spec };
  const reason = 'no worker saw the deletion, which was at this time or earlier';
  const draft = { action: 'delete', outcome: 'Succeeded', actor: 'unknown', reason } as const;
  return { subject, event: stampedOne(subject, draft, noticedAtMs) };
}
