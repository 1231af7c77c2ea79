import { cpSync, existsSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Environment } from '../programs/locations.ts';
import type { Job } from '../workspace/job.ts';
import { isCommit } from '../formats/revisions.ts';

export interface ShallowView {
  readonly env: Environment;
  /** After the fetch: the commits at which it stopped. */
  newEnds(): string[];
}

/**
 * A repository for one shallow fetch, which puts its objects into the mirror. Git locks the file that lists where a
 * history ends, and a process that died with that lock would block every later fetch. So each has a file of its own.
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
