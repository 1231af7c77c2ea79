import { describeProblem, isFault, type Problem, uniqueProblems } from '../problem.ts';

/** Identifies a problem without its line numbers, so that it matches when lines above it move. */
export function identityOf({ message }: Problem): string {
  return message.replaceAll(/:\d+/g, '');
}

/**
 * Keeps as errors only the problems that the change introduces. Errors that the base has too, or that the change
 * fixes, become warnings. `ref` is the name of the base.
 */
export function blame(before: readonly Problem[], after: readonly Problem[], ref: string): Problem[] {
  const [olds, nexts] = [new Set(before.map(identityOf)), new Set(after.map(identityOf))];
  const isOld = (problem: Problem): boolean => olds.has(identityOf(problem));
  const judged = (problem: Problem): Problem => {
    if (isFault(problem) && isOld(problem))
      return { ...problem, severity: 'warning', message: `${problem.message} (as at the base)` };
    // The chart rendered with its own values at the base, so the change broke it: values are not merely missing.
    const isBroken = problem.need === 'values' && !before.some(({ name }) => name === problem.name);
    return isBroken ? { ...problem, need: undefined } : problem;
  };
  const mended = (problem: Problem): Problem => ({
    severity: 'warning',
    where: '',
    message: `at the base: ${ref}:${describeProblem(problem)}`,
  });
  const gone = after.some(isFault)
    ? []
    : before.filter((each) => isFault(each) && !nexts.has(identityOf(each)));
  return uniqueProblems([...after.map(judged), ...gone.map(mended)]);
}
