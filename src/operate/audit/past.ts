import { shortRevisions } from '../../messages/phrases.ts';
import type { Application, HistoryEntry } from '../../model/application.ts';
import type { AuditEntry } from '../../model/event.ts';
import { revisionsOf } from '../../model/target.ts';
import { isSameTarget, recordOf, targetOfEntry } from '../../state/app-record.ts';
import { readAudit } from './read.ts';
import { type Installation, withConsoleRights } from '../installation.ts';

// `status.history` has only the syncs that succeeded. The audit trail adds the failed ones, and how each release fared.

/** The history has whole seconds, and an event is stamped just after the change that it reports. */
const SAME_MOMENT_MS = 2000;
const MOST_FAILURES = 20;
const DEPLOYING: readonly string[] = ['sync', 'rollback', 'break-glass'];

export interface FailedSync {
  readonly time: string;
  readonly isRollback: boolean;
  readonly by: string;
  readonly revision: string;
  readonly reason: string;
  readonly terminatedBy?: string | undefined;
}

export interface DeploymentMarks {
  readonly isRollback: boolean;
  /** How this release failed, as the end of "This release …". */
  readonly failure?: string | undefined;
}

export interface Past {
  /** The newest first. */
  readonly failures: readonly FailedSync[];
  /** By the ID of an entry of the history. */
  readonly marks: Readonly<Record<number, DeploymentMarks>>;
}

function marksOf(app: Application, entry: HistoryEntry, trail: readonly AuditEntry[]): DeploymentMarks {
  const revision = revisionsOf(entry).join(', ');
  const deployments = trail.filter(
    ({ action, outcome }) => DEPLOYING.includes(action) && outcome === 'Succeeded',
  );
  const own = deployments.findLast(
    (it) =>
      it.revision === revision &&
      Math.abs(Date.parse(it.time) - Date.parse(entry.deployedAt)) < SAME_MOMENT_MS,
  );
  const after = own ? trail.slice(trail.indexOf(own) + 1) : [];
  const next = after.findIndex(({ action }) => DEPLOYING.includes(action) || action === 'start');
  const degraded = (next < 0 ? after : after.slice(0, next)).some(({ outcome }) => outcome === 'Degraded');
  const following = after.find(({ action }) => DEPLOYING.includes(action));
  const wasLeft =
    (following?.action === 'rollback' && following.revision !== revision) ||
    isSameTarget(recordOf(app).rolledBackFrom, targetOfEntry(app, entry));
  const failure = [degraded && 'turned Degraded', wasLeft && 'was rolled back'].filter(Boolean).join(' and ');
  return { isRollback: own?.action === 'rollback', failure: failure || undefined };
}

/** `trail` is the app's, the oldest first. */
export function pastOf(app: Application, trail: readonly AuditEntry[]): Past {
  const failures = trail.flatMap((entry, index): FailedSync[] => {
    const { time, action, outcome, actor, revision, reason } = entry;
    if (!DEPLOYING.includes(action) || !['Failed', 'Error'].includes(outcome)) return [];
    const before = trail[index - 1];
    const terminatedBy = before?.action === 'terminate' ? before.actor : undefined;
    const shown = shortRevisions(revision.split(', '));
    return [{ time, isRollback: action === 'rollback', by: actor, revision: shown, reason, terminatedBy }];
  });
  const marks = (app.status?.history ?? []).map((entry) => [entry.id, marksOf(app, entry, trail)] as const);
  return { failures: failures.slice(-MOST_FAILURES).toReversed(), marks: Object.fromEntries(marks) };
}

/** Anyone who may read the app may see its past. Entries of an earlier app with the same name are left out. */
export async function readPast(installation: Installation, app: Application): Promise<Past> {
  const { namespace, name, creationTimestamp = '' } = app.metadata;
  const filter = {
    name: `${namespace}/${name}`,
    sinceMs: Date.now() - Date.parse(creationTimestamp),
    all: true,
  };
  const { entries } = await readAudit(withConsoleRights(installation), filter);
  return pastOf(
    app,
    entries.filter((entry) => entry.app === filter.name),
  );
}
