export function isCommit(revision: string): boolean {
  return /^[0-9a-f]{40}$/i.test(revision);
}

/** Whether a revision is a full semantic version, which names one release and so needs no look-up. */
export function isExactVersion(revision: string): boolean {
  return /^v?\d+\.\d+\.\d+(?:-[0-9A-Za-z.-]+)?(?:\+[0-9A-Za-z.-]+)?$/.test(revision);
}

/** Whether a Git revision or an OCI tag may be a semver range. `1.2` counts as a tag's name, not as a range. */
export function mayBeRange(revision: string): boolean {
  return /[*^~<>=|, ]|^v?(?:\d+\.){0,2}[xX](?:$|[.-])/.test(revision);
}

/** Puts a source's `tagPrefix` before a revision that is a version. A branch name or commit ID is left as it is. */
export function withTagPrefix(revision: string, tagPrefix = ''): string {
  const isVersion = /^v?\d+(?:\.\d+){0,2}(?:-[0-9A-Za-z.-]+)?(?:\+[0-9A-Za-z.-]+)?$/.test(revision);
  return isVersion && !isCommit(revision) ? tagPrefix + revision : revision;
}

/** Whether a revision is like `2.x`, the only kind of range that is also a valid branch name. */
export function mayBeBranchOrRange(revision = ''): boolean {
  return /^v?(?:\d+\.)*x(?:\.x)*$/i.test(revision);
}
