import { LRUCache } from 'lru-cache';
import { upTo } from '../cache/memory-limit.ts';
import type { InputsIdentity, SourceInputs } from '../render/types.ts';
import { toJson } from '../formats/json.ts';
import type { MadeRendering } from './source/made-rendering.ts';
import type { StateAccess } from '../state/access.ts';

const MIB = 1024 * 1024;

/** The in-memory caches that a worker's steps share. Each is bounded, and a miss only costs extra work. */
export type Memos = StateAccess['memos'] & {
  /** Reproducible renderings, by rendering ID. */
  readonly renderings: LRUCache<string, MadeRendering>;
  readonly renderingsUnderWay: Map<string, Promise<MadeRendering>>;
  /** Input digests, by app, sources and revisions. */
  readonly inputs: LRUCache<string, InputsIdentity>;
  /** The paths that each source of an app reads, by `readsKey`. */
  readonly reads: LRUCache<string, readonly SourceInputs[]>;
  /** Signatures that have been verified. */
  readonly signatures: LRUCache<string, boolean>;
};

/** An LRU cache that is bounded by the JSON size of its values. */
function sizedCache<Value extends object>(mebibytes: number): LRUCache<string, Value> {
  return new LRUCache({ maxSize: mebibytes * MIB, sizeCalculation: (value) => toJson(value).length });
}

export function createMemos(): Memos {
  return {
    applications: sizedCache(4),
    renderings: sizedCache(96),
    renderingsUnderWay: new Map(),
    storedValues: sizedCache(96),
    inputs: new LRUCache(upTo(20_000)),
    reads: sizedCache(16),
    signatures: new LRUCache({ max: 10_000 }),
  };
}
