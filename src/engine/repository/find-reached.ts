import { compareText } from '../../formats/compare-text.ts';
import type { Application } from '../../model/application.ts';
import { projectNameOf } from '../../model/names.ts';
import { revisionsOf, sourcesOf } from '../../model/target.ts';
import { shortRevisions } from '../../messages/phrases.ts';
import { ConditionType } from '../../state/conditions.ts';
import type { StepContext } from '../context.ts';
import { hasCondition, isUnfinished, skipsReconciling } from '../refresh/rules/app-events.ts';
import { settledOf } from '../refresh/rules/settled.ts';
import { createResolver } from '../rollout/targets.ts';
import { type Reach, reachJudge } from './reach.ts';
import { pushedTo } from './rules/pushed.ts';
import { type Move, type Reached, servedApps, tally } from './tally.ts';

export interface Found extends Reached {
  /** The settled apps that appear to be unaffected, least recently reconciled first. */
  readonly others: readonly Move[];
}

/**
 * Resolves a repository's current revisions, and wakes the refresh of each app that the change affects or
 * that is not settled.
 */
export async function findReached(
  context: StepContext,
  { name, reason }: { readonly name: string; readonly reason: string },
): Promise<Found> {
  const askedAtMs = Date.now();
  const served = servedApps(context);
  const { refresh, reached } = tally(served, reason);
  const resolve = createResolver(context, context.scope.signal);
  const judge = reachJudge(context);
  const moves = new Map<string, Move & { readonly apps: string[] }>();

  async function review(app: Application): Promise<void> {
    const id = `${app.metadata.namespace}/${app.metadata.name}`;
    const from = revisionsOf(app.status?.sync);
    served.upToDate.delete(id);
    // The project may forbid this app's repository. Leave it to a refresh, which checks that before any
    // fetch.
    if (!from.some(Boolean) || isUnfinished(app) || hasCondition(app, ConditionType.invalidSpec))
      return refresh(app, 'it is not settled');
    const to = await Promise.all(
      sourcesOf(app.spec).map(async (source, index) =>
        served.repositoryOf(source) === name ? resolve(source, projectNameOf(app.spec)) : (from[index] ?? ''),
      ),
    );
    if (to.join() === from.join()) {
      if (revisionsOf(served.known.apps.get(id)?.status?.sync).join() === to.join()) served.upToDate.add(id);
      else refresh(app, 'its revision changed while its repository was checked');
      return;
    }
    const reach: Reach = settledOf(app)
      ? await judge(app, to)
      : { kind: 'reached', why: 'it is not settled' };
    if (reach.kind === 'reached') {
      // Sources elsewhere were not resolved here, and this commit may depend on a change to one of them.
      const isWhole = sourcesOf(app.spec).every((source) => served.repositoryOf(source) === name);
      const pushed = isWhole ? pushedTo(app, to, askedAtMs) : undefined;
      return refresh(app, `at ${shortRevisions(to)}, ${reach.why}`, pushed);
    }
    const move = moves.get(`${from.join()} ${to.join()}`) ?? { from, to, apps: [] };
    moves.set(`${from.join()} ${to.join()}`, move);
    move.apps.push(id);
  }

  const apps = served
    .apps()
    .filter((app) => sourcesOf(app.spec).some((source) => served.repositoryOf(source) === name))
    .filter((app) => !skipsReconciling(app) && app.metadata.deletionTimestamp === undefined)
    .toSorted((a, b) => compareText(a.status?.reconciledAt ?? '', b.status?.reconciledAt ?? ''));
  await Promise.all(
    apps.map((app) =>
      review(app).catch(() => {
        context.scope.signal?.throwIfAborted();
        refresh(app, 'the changes in its repository could not be listed');
      }),
    ),
  );
  return { ...reached(), others: [...moves.values()] };
}
