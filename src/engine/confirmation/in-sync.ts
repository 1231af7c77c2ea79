import { failureOf } from '../../model/failure.ts';
import { describeKey, keyOf, keyText, type ResourceKey } from '../../model/object.ts';
import { revisionsOf, sourcesDigest, sourcesOf } from '../../model/target.ts';
import { ConditionType, someOf } from '../../state/conditions.ts';
import { restoresEarlier } from '../../state/operation.ts';
import type { StepContext } from '../context.ts';
import { final } from '../failures.ts';
import { manifestsAt } from '../finalize/source.ts';
import { revisionsNow } from '../source/revision.ts';
import type { Attempt, Hold } from '../sync/attempt.ts';
import { currentConfirmation } from './rules/answer.ts';
import { type Unconfirmed, withAnswerTaken, withQuestion } from './rules/question.ts';

const SOURCE_RETRY_MS = 30_000;

/** What a sync is about to delete. */
export interface Deletions {
  /** Everything that the sync would prune now, whether or not that needs a confirmation. */
  readonly pruned: readonly ResourceKey[];
  readonly unconfirmed: readonly Unconfirmed[];
}

/**
 * Ends a sync that has waited for a confirmation if a commit has restored something that it would prune. Returns the
 * newest revisions.
 *
 * A person who syncs to a specific revision may mean to prune resources that the newest revision has. For such a
 * sync, only commits made after the confirmation was requested count.
 */
async function requireStillUnwanted(
  context: StepContext,
  { dest, state: { operation } }: Attempt,
  pruned: readonly ResourceKey[],
): Promise<readonly string[] | undefined> {
  const { app } = dest;
  const { sync, initiatedBy } = operation;
  // Argo CD's server and a rollout repeat the app's own sources in each request.
  const hasOtherSources =
    sourcesOf(sync).length > 0 && sourcesDigest(sourcesOf(sync)) !== sourcesDigest(sourcesOf(app.spec));
  const hasOwnSource = hasOtherSources || Boolean(sync?.manifests?.length);
  if (pruned.length === 0 || restoresEarlier(operation) || hasOwnSource) return undefined;
  const newest = await revisionsNow(context, app, sourcesOf(app.spec));
  const namesRevision = !initiatedBy?.automated && revisionsOf(sync).length > 0;
  if (namesRevision && (currentConfirmation(app)?.newest ?? newest).join() === newest.join()) return newest;
  const wanted = new Set((await manifestsAt(context, dest, newest)).map((object) => keyText(keyOf(object))));
  const restored = pruned.filter((key) => wanted.has(keyText(key)));
  if (restored.length === 0) return newest;
  const message = `the source has ${someOf(restored.map(describeKey))} again, so this sync stopped before it pruned`;
  throw final(ConditionType.sync, message, 'outdated');
}

/**
 * Records the deletions that need a confirmation, and accepts an answer if one was given. Returns a hold only if the
 * source cannot be read, because a commit may have restored those resources during the wait.
 */
export async function settleConfirmations(
  context: StepContext,
  attempt: Attempt,
  { pruned, unconfirmed }: Deletions,
): Promise<Hold | undefined> {
  if (unconfirmed.length === 0 && currentConfirmation(attempt.dest.app) === undefined) return undefined;
  let newest: readonly string[] | undefined;
  let hold: Hold | undefined;
  try {
    newest = await requireStillUnwanted(context, attempt, pruned);
  } catch (error) {
    const failure = failureOf(error);
    if (failure.kind !== 'final' || failure.cause === 'outdated') throw error;
    const message = `waiting to check that no commit has restored the resources to prune: ${failure.message}`;
    hold = { waiting: 'resources', message, untilMs: Date.now() + SOURCE_RETRY_MS };
  }
  await attempt.record((app) =>
    unconfirmed.length > 0 ? withQuestion(app, unconfirmed, newest) : withAnswerTaken(app),
  );
  return hold;
}
