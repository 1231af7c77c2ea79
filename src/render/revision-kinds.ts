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
