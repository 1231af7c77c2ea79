export function isCommit(revision: string): boolean {
  return /^[0-9a-f]{40}$/i.test(revision);
}

/** A version in full, which names one release and needs no look-up. */
export function isExactVersion(revision: string): boolean {
  return /^v?\d+\.\d+\.\d+(?:-[0-9A-Za-z.-]+)?(?:\+[0-9A-Za-z.-]+)?$/.test(revision);
}

/** Whether a Git revision or an OCI tag may be a range. `1.2` is the name of a tag, and no range. */
export function mayBeRange(revision: string): boolean {
  return /[*^~<>=|, ]|^v?(?:\d+\.){0,2}[xX](?:$|[.-])/.test(revision);
}

/** The name that a revision stands for. A source's `tagPrefix` goes before a version, and not before a branch. */
export function withTagPrefix(revision: string, tagPrefix = ''): string {
  const isVersion = /^v?\d+(?:\.\d+){0,2}(?:-[0-9A-Za-z.-]+)?(?:\+[0-9A-Za-z.-]+)?$/.test(revision);
  return isVersion && !isCommit(revision) ? tagPrefix + revision : revision;
}

/** Of all ranges, only those like `2.x` are also valid names of branches. */
export function mayBeBranchOrRange(revision = ''): boolean {
  return /^v?(?:\d+\.)*x(?:\.x)*$/i.test(revision);
}
