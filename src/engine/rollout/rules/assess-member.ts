import { shortRevisions } from '../../../messages/phrases.ts';
import type { Application } from '../../../model/application.ts';
import {
  hasOperation,
  revisionsOf,
  sourcesDigest,
  sourcesOf,
  statusMatchesSpec,
} from '../../../model/target.ts';
import { hasSameInputs, recordedTarget, recordOf } from '../../../state/app-record.ts';
import type { RecordedTarget } from '../../../state/record-schema.ts';
import { holdOf } from '../../../state/hold.ts';
import { progressOf } from '../../../state/progress.ts';
import { wouldWipeOut } from '../../refresh/rules/auto-sync.ts';
import { isCheckedAgainstRelease, releaseOfApp } from './heal.ts';
import { rolloutRunOf } from './operation.ts';
import { type MemberFacts, type Pin, stillFits } from './release.ts';

export type Standing =
  /** Synced and Healthy at the release. Only this standing lets a later step start. */
  | 'done'
  /** The app has not been compared with the release yet. */
  | 'stale'
  /** The app is held or being deleted, or its repository cannot be reached. */
  | 'blocked'
  /** The app needs a sync, and waits for the rollout to start it. */
  | 'due'
  | 'requested'
  | 'updating'
  /** A sync attempt has failed, and will be retried. */
  | 'retrying'
  /** The app cannot reach the release without a manual fix or a new release. */
  | 'failed';

export interface Assessment {
  readonly standing: Standing;
  readonly message: string;
}

const is = (standing: Standing, message: string): Assessment => ({ standing, message });
const DONE = is('done', 'Synced and Healthy at the target');
const DUE = is('due', 'Has pending changes, and is waiting for its turn');
const STALE = is('stale', 'Waiting for a comparison with the target revision and spec');

function isAt({ spec }: Application, target: RecordedTarget | undefined, pin: Pin): boolean {
  return hasSameInputs(target, { ...recordedTarget(pin, spec.destination.namespace), inputs: pin.inputs });
}

/**
 * The app's sync and health status against the release: from its status if that compared the same inputs, or
 * else from its release check. Undefined if neither applies.
 */
function comparisonWith({
  app,
  pin,
  release,
}: MemberFacts): { synced: boolean; health: string | undefined } | undefined {
  const { sync, health } = app.status ?? {};
  const { compared, attempted, rolloutRun, releaseCheck: check } = recordOf(app);
  const isKnown = (sync?.status === 'Synced' || sync?.status === 'OutOfSync') && statusMatchesSpec(app);
  if (isKnown && isAt(app, compared, pin))
    return { synced: sync.status === 'Synced', health: health?.status };
  if (check === undefined || check.after !== attempted?.id) return undefined;
  // If two releases render the same manifests, an app that was synced to the older one has a check that names the
  // newer.
  if (!isAt(app, check, pin) && !(rolloutRun === release.run && isAt(app, attempted, pin))) return undefined;
  // The status is written before the check, so it may show bad health that the check does not show yet.
  const isUnhealthy = isKnown && (health?.status === 'Degraded' || health?.status === 'Progressing');
  return { synced: check.synced, health: isUnhealthy ? health.status : check.health };
}

/** If a rollback or a manual sync has moved the app off the release, says so. */
function whyMovedOff(facts: MemberFacts): string | undefined {
  const { app, pin, release, newest } = facts;
  const { attempted, rolledBackFrom, rolloutRun } = recordOf(app);
  if (!release.undoes && isAt(app, rolledBackFrom, pin)) return 'The app was rolled back from the target';
  if (attempted?.inputs === undefined || isAt(app, attempted, pin) || comparisonWith(facts)?.synced)
    return undefined;
  const hadIt = rolloutRun === release.run || attempted.finishedAt > (release.completedAt ?? '9');
  const isAhead =
    !release.undoes && newest && isAt(app, attempted, newest) && attempted.finishedAt > release.at;
  return hadIt || isAhead
    ? `The app was synced to ${shortRevisions(attempted.revisions)} by hand`
    : undefined;
}

function withoutComparison({ app, pin, newest, release }: MemberFacts): Assessment {
  const { sync, conditions } = app.status ?? {};
  const error = conditions?.find(({ type }) => type === 'ComparisonError' || type === 'InvalidSpecError');
  if (newest?.inputs !== pin.inputs || sourcesDigest(pin.sources) !== sourcesDigest(sourcesOf(app.spec)))
    return isAt(app, releaseOfApp(app), pin) && isCheckedAgainstRelease(app) ? STALE : DUE;
  const seen = revisionsOf(sync);
  const isOfRelease = (revision: string): boolean =>
    pin.revisions.includes(revision) || release.latest.includes(revision);
  const isAboutRelease = error?.type === 'InvalidSpecError' || (seen.length > 0 && seen.every(isOfRelease));
  if (error && statusMatchesSpec(app) && isAboutRelease)
    return is('failed', `The app cannot be compared: ${error.message}`);
  return error ? is('stale', `${STALE.message}: ${error.message}`) : STALE;
}

function assessIdle(facts: MemberFacts): Assessment {
  const { app, pin, release } = facts;
  const { attempted, rolloutRun, compared } = recordOf(app);
  const tried = rolloutRun === release.run;
  // A failed PostSync hook leaves an app Synced and Healthy, and must still stop the rollout.
  const failed = attempted !== undefined && attempted.kind !== 'heal' && attempted.phase !== 'Succeeded';
  if (failed && tried) return is('failed', `The sync failed: ${attempted.message ?? ''}`);
  const found = comparisonWith(facts);
  if (found === undefined) {
    const assessment = withoutComparison(facts);
    return tried && assessment === DUE ? is('failed', 'The sync did not deploy the target') : assessment;
  }
  if (!tried && !found.synced && isAt(app, compared, pin) && wouldWipeOut(app, app.status?.resources ?? []))
    return is('failed', 'A sync would prune all its resources (set allowEmpty to permit it)');
  if (failed || !found.synced)
    return tried ? is('updating', 'The app is still OutOfSync after its sync') : DUE;
  if (found.health === 'Healthy') return DONE;
  return is(
    found.health === 'Degraded' ? 'failed' : 'updating',
    `The app is Synced, but ${found.health ?? 'of unknown health'}`,
  );
}

export function assess(facts: MemberFacts): Assessment {
  const { app, pin, release, outage } = facts;
  const last = app.status?.operationState;
  // Checked separately, because a sync that fails before rendering is not recorded as an attempt in the app record.
  if (
    rolloutRunOf(last?.operation) === release.run &&
    (last?.phase === 'Failed' || last?.phase === 'Error') &&
    !app.operation
  )
    return is('failed', `The sync failed: ${last.message ?? ''}`);
  const departed = hasOperation(app) ? undefined : whyMovedOff(facts);
  if (departed !== undefined) return is('failed', departed);
  // Once the release is complete, later trouble in an app does not reopen the rollout.
  if (release.completedAt !== undefined) return DONE;
  if (hasOperation(app)) {
    const { retryAt, waiting, failure = '' } = progressOf(app);
    if (app.status?.operationState?.phase !== 'Running') return is('requested', 'A sync has been requested');
    return retryAt
      ? is('retrying', `The sync will be retried: ${failure}`)
      : is(
          'updating',
          waiting === 'confirmation'
            ? `The sync waits for "tiphys app confirm-deletion ${app.metadata.name}"`
            : 'A sync is running',
        );
  }
  if (app.metadata.deletionTimestamp) return is('blocked', 'The app is being deleted');
  if (pin.error !== undefined) return is('failed', `The source cannot be read: ${pin.error}`);
  if (!stillFits(pin, facts))
    return is('failed', "The app's destination or step has changed since this release");
  const assessment = assessIdle(facts);
  if (assessment.standing === 'done') return assessment;
  const held = holdOf(app, facts.nowMs)?.message;
  if (held !== undefined && assessment.standing !== 'failed') return is('blocked', held);
  const waits = assessment.standing === 'due' || assessment.standing === 'stale';
  return waits && outage !== undefined
    ? is('blocked', `The revision cannot be resolved: ${outage}`)
    : assessment;
}
