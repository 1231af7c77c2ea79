import { digestOf } from '../../../formats/digest.ts';
import type { Application } from '../../../model/application.ts';
import { hasOperation, revisionsOf } from '../../../model/target.ts';
import type { Pushed } from '../../../model/wake.ts';

/** A wake can wait in a queue while a force push takes its commit back, so older answers are not used. */
const FRESH_FOR_MS = 2000;

function digestOfPosition({ spec, status }: Application): string {
  return digestOf([spec, revisionsOf(status?.sync)]).slice(0, 16);
}

/** Passes the revisions that a push has just resolved on to the app's refresh. */
export function pushedTo(app: Application, revisions: readonly string[], nowMs: number): Pushed {
  return { revisions, from: digestOfPosition(app), atMs: nowMs };
}

/** The pushed revisions, unless they are old or the app has moved since. The refresh then asks the repository itself. */
export function usableRevisions(
  app: Application,
  pushed: Pushed | undefined,
  nowMs: number,
): readonly string[] | undefined {
  if (pushed === undefined || hasOperation(app) || Math.abs(nowMs - pushed.atMs) > FRESH_FOR_MS)
    return undefined;
  return pushed.from === digestOfPosition(app) ? pushed.revisions : undefined;
}
