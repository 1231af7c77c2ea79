import type { Application } from '../../model/application.ts';
import { sourcesOf } from '../../model/target.ts';
import { recordedTarget, recordOf, withKnownInputs } from '../../state/app-record.ts';
import type { AppRecord, RecordedTarget } from '../../state/record-schema.ts';
import type { StepContext } from '../context.ts';
import { checkOfSynced } from '../rollout/rules/heal.ts';
import { withInputs } from '../source/inputs.ts';
import type { Assessed } from './assess.ts';
import { sourceIdentity } from '../removal/rules/doubts.ts';

/**
 * Returns the app's record after a comparison at `revisions`. It fills in the inputs digest of each recorded
 * target that the auto-sync and rollback rules compare.
 */
export async function comparedRecord(
  context: StepContext,
  app: Application,
  revisions: readonly string[],
  { inputs, sync, health }: Pick<Assessed, 'inputs' | 'sync' | 'health'>,
): Promise<AppRecord> {
  const target = recordedTarget({ sources: sourcesOf(app.spec), revisions }, app.spec.destination.namespace);
  const record = { ...recordOf(app), compared: { ...target, inputs: inputs.digest, exact: inputs.exact } };
  const read = async <Target extends RecordedTarget>(some: Target | undefined): Promise<Target | undefined> =>
    some && withInputs(context, app, withKnownInputs(record, some));
  // If the app is Synced, what was deployed matches the current inputs. Assuming so saves a take-over from
  // checking out every app's last synced commit.
  const isLive = sync === 'Synced' && record.attempted?.phase === 'Succeeded';
  const live = <Target extends RecordedTarget>(some: Target | undefined): Target | undefined =>
    some && isLive ? { ...some, inputs: some.inputs ?? inputs.digest } : some;
  const known = {
    ...record,
    syncedSources: sync === 'Synced' ? sourcesOf(app.spec).map(sourceIdentity) : record.syncedSources,
    attempted: await read(live(record.attempted)),
    deployed: await read(live(record.deployed)),
    rolledBackFrom: await read(record.rolledBackFrom),
  };
  return sync === 'Synced' ? { ...known, releaseCheck: checkOfSynced(app, known, health) } : known;
}
