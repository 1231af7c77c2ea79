import { type ApplicationSet, SetAnnotation } from '../../model/applicationset.ts';
import { annotationList } from '../../model/object.ts';
import { signedText } from '../../model/signed.ts';
import { sourcesOf } from '../../model/target.ts';
import type { StepContext } from '../context.ts';
import { writeState } from '../rollout/carry-out.ts';
import { admitReading } from '../rollout/rules/admit.ts';
import { approvalKey } from '../rollout/rules/approvals.ts';
import { abortMark } from '../rollout/rules/controls.ts';
import type { Member } from '../rollout/rules/release.ts';
import type { Release, RolloutState } from '../rollout/rules/state.ts';
import { stepsOf } from '../rollout/rules/steps.ts';
import { readMembers } from '../rollout/targets.ts';
import type { GenerationRecord } from '../sets/rules/record.ts';
import { APPROVED, formerRollout, formerTarget } from './rules/rollout.ts';

/** Earlier releases did not record who approved. */
const UNNAMED = '(before the upgrade)';

/**
 * Migrates a rollout that release 0.1.0 or 0.2.0 kept in the set's conditions. It becomes the set's first release, at
 * the revisions that it was rolling out, and keeps its run ID, soak times, approvals and abort. Gates and pauses are
 * annotations that need no migration. Returns false if there is nothing to migrate.
 */
export async function migrateRollout(
  context: StepContext,
  set: ApplicationSet,
  members: readonly Member[],
  record: GenerationRecord,
): Promise<boolean> {
  const former = formerRollout(set);
  if (former === undefined) return false;
  const entries = set.status?.applicationStatus ?? [];
  const revisions = new Map(
    entries.map(({ application, targetRevisions = [] }) => [application, targetRevisions]),
  );
  const revisionsFor = ({ app }: Pick<Member, 'app'>): readonly string[] =>
    revisions.get(app.metadata.name) ?? [];
  const known = members.filter((member) => revisionsFor(member).length === sourcesOf(member.app.spec).length);
  const readings = await readMembers(context, known, (app) => Promise.resolve(revisionsFor({ app })));
  const releases = admitReading(
    { list: [], pins: new Map() },
    { ...record, members, readings, nowMs: Date.now() },
  );
  const [first] = releases.list;
  if (first === undefined) return false;

  const isSame = former.target === formerTarget(members, revisionsFor);
  const steps = stepsOf(set);
  const isComplete = isSame && former.phase === 'Complete';
  const release: Release = {
    ...first,
    confirmed: true,
    ...(isSame && { run: former.run }),
    ...(isComplete && { passed: steps.length, completedAt: first.at }),
  };
  const healthySince = (step: number): string | undefined => {
    const own = entries.filter((entry) => entry.step === String(step));
    const times = own.map(({ lastTransitionTime }) => lastTransitionTime ?? first.at);
    return isSame && own.every(({ status }) => status === 'Healthy') ? times.toSorted().at(-1) : undefined;
  };
  const state: RolloutState = {
    version: 3,
    generated: '',
    phase: 'Progressing',
    message: "The rollout's state is being upgraded",
    releases: [release],
    steps: steps.map((_, index) => ({ run: release.run, healthySince: healthySince(index + 1) })),
    deletable: [],
  };
  const approvals = annotationList(set, APPROVED)
    .map((item) => item.split('='))
    .filter(([, target]) => isSame && target === former.target)
    .map(([step]) => [
      approvalKey(Number(step), release.run, UNNAMED),
      signedText({ by: UNNAMED, groups: [], subject: '', reason: '' }),
    ]);
  const isAborted = set.metadata.annotations?.[SetAnnotation.aborted] === former.release;
  await writeState(context, set, { state, spent: [APPROVED] }, releases, {
    ...(Object.fromEntries(approvals) as Record<string, string>),
    [SetAnnotation.aborted]: isAborted ? abortMark(set, release) : null,
  });
  return true;
}
