import { isAutomated } from '../../../engine/refresh/rules/auto-sync.ts';
import { InputError, messageOf } from '../../../messages/errors.ts';
import { countOf, shortRevisions } from '../../../messages/phrases.ts';
import type { Application, ResourceStatus } from '../../../model/application.ts';
import { describeKey, keyText } from '../../../model/object.ts';
import type { Operation } from '../../../model/operation.ts';
import { hasMultipleSources, revisionsOf, sourcesOf } from '../../../model/target.ts';
import { verdictOf } from '../../../operate/describe.ts';
import { rollbackEntry, rollbackRequest } from '../../../operate/rollback.ts';
import { requestOperation } from '../../../operate/run-operation.ts';
import { setOf } from '../../../operate/sets.ts';
import { syncRequest } from '../../../operate/sync-request.ts';
import { ago } from '../../../operate/text.ts';
import { ConditionType } from '../../../state/conditions.ts';
import type { Effect, ResourceChange } from '../../api.ts';
import type { Tools } from '../tools.ts';
import type { Action, Description } from './action.ts';

const VERBS = { added: 'create', changed: 'change', removed: 'delete' } as const;
const ORDER: readonly Effect['verb'][] = ['delete', 'change', 'create', 'run', 'keep'];

interface Pruning {
  readonly prune?: boolean | undefined;
}

/** Deletions go first, and are kept unless the request prunes. */
function listed(
  app: Application,
  changes: readonly Effect[],
  { prune }: Pruning,
): Pick<Description, 'effects' | 'offers'> {
  const hooks = (app.status?.operationState?.syncResult?.resources ?? []).flatMap((result): Effect[] =>
    result.hookType && result.hookType !== 'SyncFail'
      ? [{ verb: 'run', subject: describeKey(result), note: `a ${result.hookType} hook of the last sync` }]
      : [],
  );
  const effects = changes.map((effect): Effect =>
    effect.verb === 'delete' && !prune
      ? { verb: 'keep', subject: effect.subject, note: 'not in that revision' }
      : effect,
  );
  return {
    effects: [...effects, ...hooks].sort((a, b) => ORDER.indexOf(a.verb) - ORDER.indexOf(b.verb)),
    offers: changes.some(({ verb }) => verb === 'delete') ? 'prune' : undefined,
  };
}

function effectOfStatus(resource: ResourceStatus): Effect {
  const subject = describeKey(resource);
  if (!resource.requiresPruning)
    return { verb: resource.health?.status === 'Missing' ? 'create' : 'change', subject };
  return {
    verb: 'delete',
    subject,
    note: resource.requiresDeletionConfirmation ? 'after a confirmation' : undefined,
  };
}

function differing({ status }: Application): Effect[] {
  return (status?.resources ?? []).filter((it) => it.status === 'OutOfSync' && !it.hook).map(effectOfStatus);
}

/** To the revision that was compared, and not to whatever has been pushed since. */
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

export function sync(app: Application, request: Pruning): Action<Application> {
  const revision = shortRevisions(revisionsOf(app.status?.sync));
  const changes = differing(app);
  const isRolledBack = app.status?.conditions?.some(({ type }) => type === ConditionType.rolledBack);
  return {
    describe: () => ({
      title: `Sync ${app.metadata.name}`,
      summary: `Deploys ${revision || 'its source'}, with its hooks. ${changes.length > 0 ? `It differs from the cluster in ${countOf(changes.length, 'resource')}.` : 'No resource differs from it.'}`,
      ...listed(app, changes, request),
      notes: [
        ...(isRolledBack ? ['This undoes the rollback.'] : []),
        ...(setOf(app) && !isAutomated(app)
          ? ["If its set has a rollout, this passes over the rollout's order and gates."]
          : []),
      ],
      button: 'Sync',
    }),
    basis: (current) => [
      current.spec,
      revisionsOf(current.status?.sync),
      differing(current),
      request.prune ?? false,
    ],
    perform: ({ installation, unchanged }) =>
      requestOperation(installation, app, (current) => pinnedSync(unchanged(current), request)).then(
        () => `Syncing to ${revision}`,
      ),
  };
}

function effectOfChange(change: ResourceChange): Effect {
  return { verb: VERBS[change.change], subject: describeKey(change), diff: change.diff };
}

export function rollback(
  tools: Tools,
  app: Application,
  request: Pruning & { readonly id?: number | undefined },
): Action<Application> {
  const entry = rollbackEntry(app, request.id);
  const revision = shortRevisions(revisionsOf(entry));
  const targets = sourcesOf(entry)
    .map((source) => source.targetRevision || 'HEAD')
    .join(', ');
  const then = { ...app, spec: { ...app.spec, source: undefined, sources: [...sourcesOf(entry)] } };
  const held = isAutomated(app)
    ? ['Automated sync then stays off until there is a new commit, a change of the source or a manual sync.']
    : [];
  const inventory = ({ status }: Application): unknown =>
    status?.resources?.filter(({ hook }) => !hook).map(keyText);
  return {
    async describe() {
      const common = {
        title: `Roll ${app.metadata.name} back to ${revision}`,
        summary: `Deploys ${targets} again as it was ${ago(entry.deployedAt)} (entry ${entry.id} of the history), with its hooks.`,
        button: 'Roll back',
      };
      try {
        const changes = (await tools.changes(then, revisionsOf(entry))).map(effectOfChange);
        return { ...common, ...listed(app, changes, request), notes: held };
      } catch (error) {
        // Nobody may be led to agree to deletions that were not shown.
        if (request.prune) throw error;
        const unknown = `It deletes nothing. What it changes could not be worked out: ${messageOf(error)}`;
        return { ...common, effects: [], notes: [unknown, ...held] };
      }
    },
    basis: (current) => [current.spec, entry, inventory(current), request.prune ?? false],
    perform: ({ installation, unchanged }) =>
      requestOperation(installation, app, (current) =>
        rollbackRequest(unchanged(current), entry, { prune: request.prune }),
      ).then(() => `Rolling back to ${revision}`),
  };
}
