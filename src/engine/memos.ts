import { LRUCache } from 'lru-cache';
import { upTo } from '../bounds/cache-size.ts';
import type { Finding } from './refresh/rules/findings.ts';
import { toJson } from '../formats/json.ts';
import type { MadeRendering } from './source/shared-rendering.ts';
import type { StateAccess } from '../state/access.ts';

const MIB = 1024 * 1024;

/** A Synced resource as it was judged, with all that the judgement rests on. */
export interface Verdict {
  readonly resourceVersion: string | undefined;
  readonly uid: string | undefined;
  readonly basis: string;
  readonly finding: Finding;
}

/** What a worker remembers between steps, by content. Each is bounded, and a miss only costs work. */
export type Memos = StateAccess['memos'] & {
  /** The reproducible ones, by the digest of their inputs. */
  readonly renderings: LRUCache<string, MadeRendering>;
  readonly renderingsUnderWay: Map<string, Promise<MadeRendering>>;
  /** By app and resource. */
  readonly verdicts: LRUCache<string, Verdict>;
  /** By repository and pair of commits. */
  readonly changedFiles: LRUCache<string, Promise<readonly string[]>>;
  /** Signatures that have been verified. */
  readonly signatures: LRUCache<string, boolean>;
};

/** Bounded by the size of its values as JSON. */
export function sizedCache<Value extends object>(mebibytes: number, ttl = 0): LRUCache<string, Value> {
  return new LRUCache({ maxSize: mebibytes * MIB, sizeCalculation: (value) => toJson(value).length, ttl });
}

export function createMemos(): Memos {
  return {
    applications: sizedCache(4),
    renderings: sizedCache(96),
    renderingsUnderWay: new Map(),
    storedValues: sizedCache(96),
    verdicts: new LRUCache(upTo(100_000)),
    changedFiles: new LRUCache({ max: 1000 }),
    signatures: new LRUCache({ max: 10_000 }),
  };
}
