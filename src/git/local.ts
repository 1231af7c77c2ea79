import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { unescape } from 'node:querystring';
import { isCommit } from '../formats/revisions.ts';

/** The Git folder of a repository on this machine, if it has the standard layout and so can be read without a fetch. */
export function localGitDir(url: string): string | undefined {
  const path = url.startsWith('file://') ? unescape(url.slice('file://'.length)) : url;
  if (!path.startsWith('/')) return undefined;
  return [join(path, '.git'), path].find(
    (dir) => existsSync(join(dir, 'objects')) && existsSync(join(dir, 'HEAD')),
  );
}

/** Reads the commit of `HEAD` or a branch from its ref file, which saves starting Git. Undefined for a packed ref. */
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
