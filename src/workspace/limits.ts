const MIB = 1024 * 1024;
const SECOND = 1000;

/** The limits on fetching and rendering. `docs/sources.md` lists the same figures. */
export const LIMITS = {
  /** The total size of a directory source's manifest files, or of a tool's output. */
  manifestBytes: 100 * MIB,
  resources: 20_000,
  /** How deep `kind: List` objects may nest. */
  listDepth: 10,
  /** One chart, repository index, remote values file or OCI layer. */
  downloadBytes: 200 * MIB,
  /** The total size of the chart indexes cached in memory. */
  keptIndexBytes: 100 * MIB,
  unpackedBytes: 1024 * MIB,
  unpackedFiles: 100_000,
  /** How deep submodules and Kustomize remote bases may nest. */
  nesting: 10,
  errorCharacters: 2000,
  /** One run of helm, kustomize, jsonnet, gpg or a plugin. */
  toolMs: 90 * SECOND,
  /** A run that takes longer counts as slow, and gives up its slot (see `createScheduler`). */
  quickToolMs: 3 * SECOND,
  /** The timeout for listing branches and tags, and the longest that any server may stay silent. */
  lookupMs: 60 * SECOND,
  /** Concurrent `git ls-remote` calls. Fetches are counted separately, with the same limits. */
  callsPerHost: 16,
  callsPerRepository: 4,
  /** One fetch or download. */
  transferMs: 600 * SECOND,
  /** The disk cache of mirrors, checkouts, charts and artifacts. Entries in use are kept even past the limit. */
  cacheBytes: 5 * 1024 * MIB,
  cacheEntries: 2000,
} as const;

export function describeBytes(bytes: number): string {
  return `${Math.round(bytes / MIB)} MiB`;
}
