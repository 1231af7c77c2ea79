import { z } from 'zod';
import type { ApplicationSet } from '../../../model/applicationset.ts';
import { mark, type Member } from '../../rollout/rules/release.ts';
import { ROLLOUT_STATE } from '../../rollout/rules/state.ts';

// How releases 0.1.0 and 0.2.0 stored a rollout.

/** The annotation that listed the approved steps, each with its target: `3=<target>`. */
export const APPROVED = 'tiphys.io/approved';
/** The condition whose message held 0.2.0's record, as JSON. */
export const RECORD_CONDITION = 'RolloutRecord';
/** Release 0.1.0 kept its record at the end of the `RolloutState` condition's message. */
const SUFFIX = / \[(?:step \d+, )?target (?<target>\w+), release (?<release>\w+), run (?<run>\w+)\]$/;

const recordSchema = z.object({ target: z.string(), release: z.string(), run: z.string() });

export function formerRollout(
  set: ApplicationSet,
): (z.infer<typeof recordSchema> & { readonly phase: string }) | undefined {
  const [state, record] = [ROLLOUT_STATE, RECORD_CONDITION].map((wanted) =>
    set.status?.conditions?.find(({ type }) => type === wanted),
  );
  try {
    const stored: unknown = record
      ? JSON.parse(record.message)
      : { ...SUFFIX.exec(state?.message ?? '')?.groups };
    return state && { ...recordSchema.parse(stored), phase: state.reason };
  } catch {
    return undefined;
  }
}

/** The digest of the apps and revisions that an approval applied to in those releases. */
export function formerTarget(
  members: readonly Member[],
  revisionsFor: (member: Member) => readonly string[],
): string {
  const staged = members.filter(({ step }) => step > 0);
  return mark(
    staged.map((member) => [member.app.metadata.uid, member.step, member.app.spec, revisionsFor(member)]),
  );
}
