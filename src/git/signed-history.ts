import type { Job } from '../workspace/job.ts';
import { LIMITS } from '../workspace/limits.ts';
import type { SignatureClaim } from './types.ts';
import { errorOutputOf, type GitOptions } from './command.ts';
import { inMirror, type Mirror } from './mirror.ts';

const SHORTEST_KEY_ID = 16;
/** The `%G?` codes of a good signature. U means unknown trust, which is fine: the project's key list decides trust. */
const GOOD = ['G', 'U'];

export function isAllowedKey(
  fingerprints: readonly (string | undefined)[],
  keyIds: readonly string[],
): boolean {
  return keyIds
    .map((key) => key.trim().toUpperCase())
    .some((key) => key.length >= SHORTEST_KEY_ID && fingerprints.some((each) => each?.endsWith(key)));
}

/**
 * The newest commit in the history that no allowed key has signed. A signed commit with the `Argocd-gpg-seal` trailer
 * vouches for all its ancestors, so those are not checked.
 */
export async function firstUnsigned(
  job: Job,
  mirror: Mirror,
  { commit, keyIds }: SignatureClaim,
  withKeys: GitOptions,
): Promise<string | undefined> {
  async function list(flags: string[], without: string[]): Promise<{ id: string; isSigned: boolean }[]> {
    const args = ['rev-list', '--no-commit-header', '--format=%H %G? %GF %GP', ...flags, '--stdin'];
    const input = [commit, ...without.map((id) => `^${id}`), ''].join('\n');
    const outcome = await inMirror(job, mirror, args, { ...withKeys, input, timeoutMs: LIMITS.transferMs });
    if (!outcome.ok) throw new Error(`repository ${mirror.repository.url}: ${errorOutputOf(outcome)}`);
    const lines = outcome.stdout.toString().split('\n').filter(Boolean);
    return lines.map((line) => {
      const [id = '', mark = '', ...fingerprints] = line.split(' ');
      return { id, isSigned: GOOD.includes(mark) && isAllowedKey(fingerprints, keyIds) };
    });
  }
  const seals = await list(['--regexp-ignore-case', '--grep=^Argocd-gpg-seal:'], []);
  const unsealed = await list(
    [],
    seals.filter(({ isSigned }) => isSigned).map(({ id }) => id),
  );
  return unsealed.find(({ isSigned }) => !isSigned)?.id;
}
