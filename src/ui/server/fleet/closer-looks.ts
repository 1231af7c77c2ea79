import pLimit from 'p-limit';
import type { Installation } from '../../../operate/installation.ts';
import { type HeadlineFacts, headlineOf } from '../../../operate/why/headline.ts';
import { firstSuspects, lookCloser } from '../../../operate/why/look-closer.ts';
import type { Headline } from '../../api.ts';
import { idOf } from '../rows.ts';

const LOOK_AGAIN_MS = 10_000;
const AT_ONCE = 4;

interface Look {
  /** The headline that the status alone gave when the pods were read. */
  readonly refines: string;
  readonly headline?: Headline | undefined;
  readonly dueMs: number;
}

export interface CloserLooks {
  /** What the app's pods last showed, unless the sentence from its status has changed since. */
  headlineOf(id: string, sentence: string): Headline | undefined;
  /** The headline from the pods if there is one, and otherwise the one from the status. */
  bestHeadline(facts: HeadlineFacts): Headline;
  /** Starts reading the pods of the apps that are due. */
  renew(apps: readonly HeadlineFacts[]): void;
}

/** Pods are read with the viewer's rights. A read that fails leaves the last known cause in place. */
export function createCloserLooks(installation: Installation): CloserLooks {
  const looks = new Map<string, Look>();
  const limit = pLimit(AT_ONCE);
  const lookAt = (id: string, sentence: string): Look | undefined =>
    looks.get(id)?.refines === sentence ? looks.get(id) : undefined;
  return {
    headlineOf: (id, sentence) => lookAt(id, sentence)?.headline,
    bestHeadline(facts) {
      const plain = headlineOf(facts);
      return lookAt(idOf(facts.app), plain.sentence)?.headline ?? plain;
    },
    renew(apps) {
      const suspects = firstSuspects(apps);
      const ids = new Set(suspects.map(({ app }) => idOf(app)));
      for (const id of looks.keys()) if (!ids.has(id)) looks.delete(id);
      if (limit.pendingCount > 0) return;
      for (const facts of suspects) {
        const [id, refines] = [idOf(facts.app), headlineOf(facts).sentence];
        const last = lookAt(id, refines);
        if (last && last.dueMs > facts.nowMs) continue;
        const pending = { refines, headline: last?.headline, dueMs: Infinity };
        looks.set(id, pending);
        void limit(async () => {
          const headline = await lookCloser(installation, facts, last?.headline);
          if (looks.get(id) === pending)
            looks.set(id, { refines, headline, dueMs: Date.now() + LOOK_AGAIN_MS });
        });
      }
    },
  };
}
