const SCP_STYLE = /^([^/:@]*@[^/:]+):(.*)$/s;

/**
 * Normalizes a repository URL for comparison only: lower case, and no trailing `.git` or slash. `git@host:org/repo` and
 * `ssh://git@host/org/repo` both become `git@host/org/repo`.
 */
export function normalizeRepoUrl(url: string): string {
  let text = url.trim().toLowerCase().replace(SCP_STYLE, '$1/$2');
  while (text.endsWith('/') && !text.endsWith('://')) text = text.slice(0, -1);
  return text.replace(/\.git$/, '').replace(/^ssh:\/\//, '');
}
