import { createProgramFinder } from '../../programs/find.ts';
import { outputOf } from '../../programs/run.ts';
import { attempt, type Finding, finding } from './finding.ts';

/** Each program, the arguments that print its version, and the status if it is missing. Only Git is always needed. */
const PROGRAMS = [
  ['git', ['--version'], 'fail'],
  ['helm', ['version', '--short'], 'warn'],
  ['helm4', ['version', '--short'], 'warn'],
  ['kustomize', ['version'], 'warn'],
  ['jsonnet', ['--version'], 'warn'],
  ['gpg', ['--version'], 'warn'],
] as const;
const PATIENCE_MS = 20_000;

/** What a worker on this machine would render with. */
export async function checkPrograms(): Promise<Finding[]> {
  const find = createProgramFinder({ install: false });
  const checks = PROGRAMS.map(([name, args, absence]) =>
    attempt(
      name,
      async () => {
        const path = await find(name);
        const stdout = await outputOf(path, args, { timeoutMs: PATIENCE_MS });
        return [finding('ok', name, `${/\d+\.\d+[\d.]*/.exec(stdout)?.[0] ?? 'found'} at ${path}`)];
      },
      absence,
    ),
  );
  return (await Promise.all(checks)).flat();
}
