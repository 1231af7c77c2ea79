import type { Application } from '../../../model/application.ts';
import type { Operation } from '../../../model/operation.ts';
import { revisionsOf } from '../../../model/target.ts';
import { isRollback } from '../../../state/operation.ts';
import { progressOf } from '../../../state/progress.ts';
import { keyOfEntry } from '../../refresh/rules/findings.ts';
import { asIfRequested } from './as-if.ts';
import { effectOn, inOrder } from './effects.ts';
import { type Shown, targetOfPreview } from './shown.ts';

/**
 * A partial preview for a sync that this process cannot plan, for example because it cannot reach the repository. The
 * sync may then delete only what the worker's last comparison marked for pruning. Undefined if the revisions are
 * unknown, or if the sync prunes at revisions other than the compared ones.
 */
export function unplannedPreview(
  stored: Application,
  request: Operation,
): (Shown & { readonly revisions: readonly string[]; readonly hasExtraneous: boolean }) | undefined {
  const { app, state } = asIfRequested(stored, request, { id: '', now: '' });
  const revisions = revisionsOf(isRollback(request) ? state.syncResult : request.sync);
  const isCompared = !isRollback(request) && revisions.join() === revisionsOf(stored.status?.sync).join();
  if (revisions.length === 0 || (request.sync?.prune && !isCompared)) return undefined;
  const extraneous = isCompared
    ? (stored.status?.resources ?? []).filter((it) => it.requiresPruning && !it.hook)
    : [];
  const effects = extraneous.map((entry) =>
    request.sync?.prune
      ? effectOn(keyOfEntry(entry), 'delete', 'unless it is marked to be kept')
      : effectOn(keyOfEntry(entry), 'keep', 'ignored (requires pruning)'),
  );
  const target = targetOfPreview(state, progressOf(app), revisions);
  return {
    target,
    effects: inOrder(effects),
    partial: true,
    revisions,
    hasExtraneous: extraneous.length > 0,
  };
}
