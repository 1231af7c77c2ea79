import { join } from 'node:path';
import { InputError } from '../messages/errors.ts';
import { copyTree } from '../workspace/files/copy.ts';
import type { Repository } from '../workspace/access/credentials.ts';
import { openReferencedRepository } from './referenced-repository.ts';
import type { Job } from '../workspace/job.ts';
import { LIMITS } from '../workspace/limits.ts';
import { refuseEscapingLinks } from '../workspace/files/links.ts';
import { confined } from '../workspace/files/paths.ts';
import { measure } from '../cache/sweep.ts';

interface Parent {
  readonly repository: Repository;
  readonly root: string;
  readonly submodules: readonly { readonly path: string; readonly commit: string; readonly url: string }[];
  readonly depth: number;
}

/**
 * Copies a checkout and its submodules' checkouts into one tree. Each submodule is opened with this caller's
 * credentials first, so a tree that another project cached gives no access.
 */
export async function withSubmodules(
  job: Job,
  { repository, root, submodules, depth }: Parent,
  checkOut: (job: Job, repository: Repository, commit: string, depth: number) => Promise<string>,
): Promise<string> {
  if (depth >= LIMITS.nesting)
    throw new InputError(`repository ${repository.url}: submodules nest more than ${LIMITS.nesting} deep`);
  const parts = [{ path: '.', from: root }];
  for (const { path, commit, url } of submodules) {
    const child = openReferencedRepository(job, absoluteUrl(url, repository.url), repository);
    parts.push({ path, from: await checkOut(job, child, commit, depth + 1) });
  }
  const entry = await job.entry(['joined tree', parts], async (dir) => {
    let bytes = 0;
    const links: string[] = [];
    for (const { path, from } of parts) {
      bytes += await measure(from);
      if (bytes > LIMITS.unpackedBytes)
        throw new InputError(`repository ${repository.url} is too large with its submodules`);
      confined(join(dir, 'files'), join(dir, 'files', path));
      for (const link of await copyTree(from, join(dir, 'files', path))) links.push(join(path, link));
    }
    refuseEscapingLinks(join(dir, 'files'), links);
    return bytes;
  });
  return join(entry, 'files');
}

/** Resolves a relative submodule URL: `../lib.git` is a sibling of the parent repository. */
function absoluteUrl(url: string, parent: string): string {
  if (!/^\.\.?\//.test(url)) return url;
  const [, host = '', path = ''] = /^(\w+:\/\/[^/]*|[^:/]*:|)(.*)$/s.exec(parent) ?? [];
  return host + join(path, url);
}
