import { cpSync, existsSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Environment } from '../programs/locations.ts';
import type { Job } from '../workspace/job.ts';
import { isCommit } from '../formats/revisions.ts';

export interface ShallowView {
  readonly env: Environment;
  /** After the fetch: the new commits at which the shallow history ends. */
  newEnds(): string[];
}

/**
 * A temporary Git folder for one shallow fetch, which writes its objects into the mirror. Git locks the `shallow` file
 * during a fetch, and a process killed while holding that lock would block all later fetches. So each fetch gets its
 * own copy of the file.
 */
export function shallowView(job: Job, mirrorDir: string): ShallowView {
  const dir = job.scratch();
  writeFileSync(join(dir, 'HEAD'), 'ref: refs/heads/none\n');
  cpSync(join(mirrorDir, 'refs'), join(dir, 'refs'), { recursive: true });
  const known = join(dir, 'refs/known');
  const ends = readdirSync(known)
    .map((name) => readFileSync(join(known, name), 'utf8').trim())
    .filter(isCommit);
  const file = join(dir, 'shallow');
  if (ends.length > 0) writeFileSync(file, `${ends.join('\n')}\n`);
  return {
    env: { GIT_DIR: dir, GIT_OBJECT_DIRECTORY: join(mirrorDir, 'objects') },
    newEnds: () =>
      (existsSync(file) ? readFileSync(file, 'utf8').split('\n') : []).filter(
        (id) => isCommit(id) && !ends.includes(id),
      ),
  };
}
