const MIB = 1024 * 1024;
const SECOND = 1000;

/** What rendering refuses to go past. `docs/sources.md` lists the same figures. */
export const LIMITS = {
  /** The manifest files of a directory source together, or what a tool prints. */
  manifestBytes: 100 * MIB,
  resources: 20_000,
  /** Lists inside Lists. */
  listDepth: 10,
  /** One chart, repository index, remote values file or OCI layer. */
  downloadBytes: 200 * MIB,
  /** The chart indexes that are kept in memory. */
  keptIndexBytes: 100 * MIB,
  unpackedBytes: 1024 * MIB,
  unpackedFiles: 100_000,
  /** Submodules in submodules, and remote bases of remote bases. */
  nesting: 10,
  errorCharacters: 2000,
  /** One run of helm, kustomize, jsonnet, gpg or a plugin. */
  toolMs: 90 * SECOND,
  /** A run that takes longer makes room for others. */
  quickToolMs: 3 * SECOND,
  /** Asking a server for its branches and tags, and how long any server may stay silent. */
  lookupMs: 60 * SECOND,
  /** Lookups under way at once, and as many fetches. */
  callsPerHost: 16,
  callsPerRepository: 4,
  /** One fetch or download. */
  transferMs: 600 * SECOND,
  /** Repositories, checkouts, charts and artifacts on disk. Those in use are kept even past this. */
  cacheBytes: 5 * 1024 * MIB,
  cacheEntries: 2000,
} as const;

export function describeBytes(bytes: number): string {
  return `${Math.round(bytes / MIB)} MiB`;
}
