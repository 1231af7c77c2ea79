import { boundTo } from '../../../engine/preview/rules/shown.ts';
import { unplannedPreview } from '../../../engine/preview/rules/unplanned.ts';
import { isAutomated } from '../../../engine/refresh/rules/auto-sync.ts';
import { InputError, messageOf } from '../../../messages/errors.ts';
import { countOf, shortRevisions } from '../../../messages/phrases.ts';
import type { Application } from '../../../model/application.ts';
import { OperationInfo } from '../../../model/names.ts';
import { describeKey } from '../../../model/object.ts';
import type { Operation } from '../../../model/operation.ts';
import { hasMultipleSources, revisionsOf, sourcesOf } from '../../../model/target.ts';
import { verdictOf } from '../../../operate/inspect/describe.ts';
import { pastOf, readPast } from '../../../operate/audit/past.ts';
import type { EffectWithDiff, OperationPreview } from '../../../operate/local/preview.ts';
import { rollbackEntry, rollbackRequest } from '../../../operate/actions/rollback.ts';
import { requestOperation } from '../../../operate/actions/run-operation.ts';
import { setOf } from '../../../operate/sets.ts';
import { syncRequest } from '../../../operate/actions/sync-request.ts';
import { ago } from '../../../operate/terminal/text.ts';
import { ConditionType } from '../../../state/conditions.ts';
import { withInfo } from '../../../state/operation.ts';
import type { Effect } from '../../api.ts';
import type { Tools } from '../tools.ts';
import type { Action, Description } from './action.ts';

interface Pruning {
  readonly prune?: boolean | undefined;
}

type Wording = Pick<Description, 'title' | 'summary' | 'warning' | 'notes' | 'button' | 'reason'> & {
  readonly done: string;
};

export function effectOf({ verb, note, diff, ...key }: EffectWithDiff): Effect {
  return { verb, subject: describeKey(key), note, diff };
}

async function previewOf(
  tools: Tools,
  app: Application,
  request: Operation,
): Promise<OperationPreview & { readonly caveat?: string }> {
  try {
    return await tools.preview(app, request);
  } catch (error) {
    const bound = unplannedPreview(app, request);
    if (bound === undefined) throw error;
    const deletes = bound.effects.some(({ verb }) => verb === 'delete')
      ? 'no more than is listed'
      : 'nothing';
    return {
      ...bound,
      caveat: `It deletes ${deletes}. What it changes could not be worked out: ${messageOf(error)}`,
    };
  }
}

/** Plans an operation for the preview and again at the confirmation. The request is bound to that plan. */
async function deployment(
  tools: Tools,
  app: Application,
  request: Operation,
  wordingOf: (preview: OperationPreview) => Wording,
  info: Readonly<Record<string, string>> = {},
): Promise<Action<Application>> {
  const preview = await previewOf(tools, app, request);
  const { done, notes, ...wording } = wordingOf(preview);
  const bound = boundTo(request, preview);
  return {
    describe: () => ({
      ...wording,
      effects: preview.effects.map(effectOf),
      notes: preview.caveat ? [preview.caveat, ...notes] : notes,
      offers: preview.hasExtraneous ? 'prune' : undefined,
    }),
    basis: (current) => [current.spec, bound],
    perform: ({ installation, unchanged }) =>
      requestOperation(installation, app, (current) => {
        unchanged(current);
        return withInfo(bound, info);
      }).then(() => done),
  };
}

/** A sync to the revision that was compared, not to whatever has been pushed since. */
function pinnedSync(app: Application, { prune }: Pruning): Operation {
  if (verdictOf(app).sync === 'Unknown')
    throw new InputError(
      `${app.metadata.name} has not been compared with its source, so what a sync would change is not known`,
    );
  const revisions = [...revisionsOf(app.status?.sync)];
  const request = syncRequest(app, { prune });
  return {
    ...request,
    sync: { ...request.sync, ...(hasMultipleSources(app.spec) ? { revisions } : { revision: revisions[0] }) },
  };
}

function changesOf({ effects, partial }: OperationPreview): string {
  const count = effects.filter(({ verb }) => verb !== 'keep' && verb !== 'run').length;
  if (partial) return '';
  return count > 0 ? ` That changes ${countOf(count, 'resource')}.` : ' That changes no resource.';
}

export function sync(tools: Tools, app: Application, request: Pruning): Promise<Action<Application>> {
  const revision = shortRevisions(revisionsOf(app.status?.sync));
  const isRolledBack = app.status?.conditions?.some(({ type }) => type === ConditionType.rolledBack);
  return deployment(tools, app, pinnedSync(app, request), (preview) => ({
    title: `Sync ${app.metadata.name}`,
    summary: `Deploys ${revision || 'its source'}.${changesOf(preview)}`,
    notes: [
      ...(isRolledBack ? ['This undoes the rollback.'] : []),
      ...(setOf(app) && !isAutomated(app)
        ? ['If its set has a rollout, a sync ahead of a gate, a soak or a pause fails.']
        : []),
    ],
    button: 'Sync',
    done: `Syncing to ${revision}`,
  }));
}

export function breakGlass(
  tools: Tools,
  app: Application,
  { reason = '', ...request }: Pruning & { readonly reason?: string | undefined },
): Promise<Action<Application>> {
  const revision = shortRevisions(revisionsOf(app.status?.sync));
  const wordingOf = (preview: OperationPreview): Wording => ({
    title: `Break the glass for ${app.metadata.name}`,
    summary: `Deploys ${revision} now, past the rollout's gates, soaks and pause.${changesOf(preview)}`,
    notes: ['Your name and your reason are recorded.'],
    button: 'Sync now',
    reason: 'required',
    done: `Syncing to ${revision}`,
  });
  const info = { [OperationInfo.breakGlass]: reason, [OperationInfo.reason]: reason };
  return deployment(tools, app, pinnedSync(app, request), wordingOf, info);
}

export async function rollback(
  tools: Tools,
  app: Application,
  request: Pruning & { readonly id?: number | undefined },
): Promise<Action<Application>> {
  const entry = rollbackEntry(app, request.id);
  const revision = shortRevisions(revisionsOf(entry));
  const targets = sourcesOf(entry)
    .map((source) => source.targetRevision || 'HEAD')
    .join(', ');
  const past = await readPast(tools.installation, app).catch(() => pastOf(app, []));
  const failure = past.marks[entry.id]?.failure;
  return deployment(tools, app, rollbackRequest(app, entry, { prune: request.prune }), (preview) => ({
    title: `Roll ${app.metadata.name} back to ${revision}`,
    warning: failure && `This release failed before: it ${failure}.`,
    summary: `Deploys ${targets} again as it was ${ago(entry.deployedAt)} (entry ${entry.id} of the history).${changesOf(preview)}`,
    notes: isAutomated(app)
      ? ['Automated sync then stays off until its files or its source change, or someone syncs it.']
      : [],
    button: 'Roll back',
    done: `Rolling back to ${revision}`,
  }));
}
