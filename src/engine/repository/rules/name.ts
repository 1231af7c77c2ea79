import { digestOf } from '../../../formats/digest.ts';
import { normalizeRepoUrl } from '../../../formats/repo-url.ts';
import { hideUrlCredentials } from '../../../messages/errors.ts';
import type { Source } from '../../../model/source.ts';

export function isGit({ chart, repoURL }: Source): boolean {
  return !chart && !repoURL.startsWith('oci://');
}

/**
 * The name of one shard's workflow for a repository, such as `config-1a2b3c4d5e6f-0`. Equivalent URLs get one
 * name.
 */
export function repositoryName(repoURL: string, shard: number): string {
  const url = normalizeRepoUrl(hideUrlCredentials(repoURL));
  const last = /[\w.-]{0,40}$/.exec(url.slice(-40))?.[0];
  return `${last}-${digestOf(url).slice(0, 12)}-${shard}`;
}
