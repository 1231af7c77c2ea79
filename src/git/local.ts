import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { unescape } from 'node:querystring';
import { isCommit } from '../formats/revisions.ts';

/** The Git folder of a repository on this machine, where it is laid out plainly enough to be read in place. */
export function localGitDir(url: string): string | undefined {
  const path = url.startsWith('file://') ? unescape(url.slice('file://'.length)) : url;
  if (!path.startsWith('/')) return undefined;
  return [join(path, '.git'), path].find(
    (dir) => existsSync(join(dir, 'objects')) && existsSync(join(dir, 'HEAD')),
  );
}

/** The commit of `HEAD` or a branch, without starting Git; undefined where only Git can tell. */
export function readLooseBranch(gitDir: string, revision: string): string | undefined {
  const read = (name: string): string => readFileSync(join(gitDir, name), 'utf8').trim();
  try {
    const target = revision === 'HEAD' ? read('HEAD').replace(/^ref: /, '') : `refs/heads/${revision}`;
    const commit = /^refs\/heads(?:\/\w[\w.-]*)+$/.test(target) ? read(target) : target;
    return isCommit(commit) ? commit : undefined;
  } catch {
    return undefined;
  }
}
