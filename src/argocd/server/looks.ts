import type { Application } from '../../model/application.ts';
import { Annotation } from '../../model/names.ts';

const UNMARKED = { most: 10, perMs: 60_000 };

/**
 * Returns a test of whether a refresh is a "look": one that Argo CD's server requested because someone opened the app
 * and its keys were missing from Redis.
 *
 * The server also refreshes every app that a push affects, but without the hydrate annotation, which tells the two
 * apart. Servers before 2.14 never set that annotation, so a few refreshes a minute without it count too. The limit
 * is more than a person causes, and far fewer than a push to a large repository.
 */
export function lookDetector(now: () => number = () => performance.now()): (app: Application) => boolean {
  let unmarked: number[] = [];
  return ({ metadata: { annotations = {} } }) => {
    if (!['normal', 'hard'].includes(annotations[Annotation.refresh] ?? '')) return false;
    if (annotations[Annotation.hydrate] !== undefined) return true;
    unmarked = unmarked.filter((at) => now() - at < UNMARKED.perMs);
    return unmarked.length < UNMARKED.most && unmarked.push(now()) > 0;
  };
}
