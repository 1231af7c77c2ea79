import { relative } from 'node:path';
import { canonicalJson } from '../../formats/json.ts';
import { findingOf } from '../output/findings.ts';
import { resolvedPath } from '../checkout/git.ts';
import type { Problem } from '../problem.ts';
import type { Survey } from '../find/survey.ts';
import { blame, identityOf } from './blame.ts';
import type { Edits, Reach, Sides } from './reach.ts';

function problemsIn({ problems, inventories }: Survey): Problem[] {
  return [...problems, ...inventories.flatMap(({ unknownFields }) => unknownFields)];
}

/**
 * The problems that occurred while finding apps. One that the base has too is reported only if the change may
 * affect the apps that it hides.
 */
export async function findingProblems(
  { base, head }: Sides<Survey>,
  reach: Reach,
  { edits, ref }: { readonly edits: Edits; readonly ref: string },
): Promise<Problem[]> {
  const oldSpecs = new Set(base.sets.map(({ set }) => canonicalJson(set.object.spec)));
  const ofSets = new Map<Problem, boolean>();
  for (const { set, problems } of head.sets.filter((each) => each.problems.length > 0)) {
    const isReached =
      !oldSpecs.has(canonicalJson(set.object.spec)) || (await reach.touchesTemplate(set.object));
    for (const problem of problems) ofSets.set(problem, isReached);
  }
  const isInEditedFile = (problem: Problem): boolean =>
    edits.files.includes(relative(edits.root, resolvedPath(findingOf(problem).file ?? '.')));
  const mayHide = (problem: Problem): boolean =>
    ofSets.get(problem) ?? (problem.need === undefined ? isInEditedFile(problem) : edits.files.length > 0);
  const olds = new Set(problemsIn(base).map(identityOf));
  const isUnrelated = (problem: Problem): boolean => olds.has(identityOf(problem)) && !mayHide(problem);
  const unrelated = new Set(problemsIn(head).filter(isUnrelated).map(identityOf));
  return blame(
    problemsIn(base).filter((problem) => !unrelated.has(identityOf(problem))),
    problemsIn(head).filter((problem) => !isUnrelated(problem)),
    ref,
  );
}
