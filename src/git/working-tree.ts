import { join } from 'node:path';
import type { Job } from '../workspace/job.ts';
import { realPath } from '../workspace/files/paths.ts';
import { git } from './command.ts';
import { readLooseBranch } from './local.ts';

const NO_COMMIT = '0'.repeat(40);

/** The commit that a working tree is at; all zeros for a folder that has none. */
export async function headOf(job: Job, root: string): Promise<string> {
  const loose = readLooseBranch(join(root, '.git'), 'HEAD');
  if (loose !== undefined) return loose;
  if (realPath(join(root, '.git')) === undefined) return NO_COMMIT;
  return job.share(['head', root], { fresh: true }, async (shared) => {
    const { ok, stdout } = await git(shared, ['rev-parse', '--verify', 'HEAD'], { cwd: root });
    return ok ? stdout.toString().trim() : NO_COMMIT;
  });
}
