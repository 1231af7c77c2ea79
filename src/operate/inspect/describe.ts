import { trimServer } from '../../engine/destination/rules/choose-cluster.ts';
import { isAutomated } from '../../engine/refresh/rules/auto-sync.ts';
import { infoOf, isRunning, isSelfHeal } from '../../state/operation.ts';
import type { Application } from '../../model/application.ts';
import { formatDuration } from '../../formats/duration.ts';
import { hideUrlCredentials } from '../../messages/errors.ts';
import { IN_CLUSTER, OperationInfo } from '../../model/names.ts';
import type { Operation, OperationState } from '../../model/operation.ts';
import type { Source } from '../../model/source.ts';
import { revisionsOf, sourcesOf, statusMatchesSpec } from '../../model/target.ts';
import { shortRevisions } from '../../messages/phrases.ts';
import { readTree } from '../destination.ts';
import type { Installation } from '../installation.ts';
import { resourceViews } from './resources.ts';
import { ago, isDataFormat, print, printData, type Row, section, table } from '../terminal/text.ts';
import { buildTree, treeRows } from './tree.ts';

export const APP_FORMATS = ['tree', 'tree=detailed', 'wide', 'json', 'yaml'] as const;

/** The app's sync and health status. The sync status is Unknown if it was computed for an older spec. */
export function verdictOf(app: Application): { readonly sync: string; readonly health: string } {
  const sync = statusMatchesSpec(app) ? app.status?.sync?.status : undefined;
  return { sync: sync ?? 'Unknown', health: app.status?.health?.status ?? 'Unknown' };
}

export function policyOf(app: Application): string {
  if (!isAutomated(app)) return 'Manual';
  const { prune, selfHeal } = app.spec.syncPolicy?.automated ?? {};
  return ['Auto', prune && 'Prune', selfHeal && 'SelfHeal'].filter(Boolean).join('-');
}

/** Normalises a cluster's name or URL, so that both spellings of the controller's own cluster are equal. */
export function clusterName(text: string): string {
  return trimServer(text) === IN_CLUSTER.server ? IN_CLUSTER.name : trimServer(text);
}

export function clusterOf({ spec: { destination } }: Application): string {
  return destination.name || hideUrlCredentials(destination.server ?? '');
}

export function initiatorOf({ initiatedBy }: Pick<Operation, 'initiatedBy'>): string {
  return initiatedBy?.automated ? 'automated sync' : (initiatedBy?.username ?? '');
}

function sourceText({ repoURL, path, chart, ref, targetRevision }: Source): string {
  const parts = [
    hideUrlCredentials(repoURL),
    chart ?? path,
    `at ${targetRevision || 'HEAD'}`,
    ref && `as $${ref}`,
  ];
  return parts.filter(Boolean).join(' ');
}

/** `sync`, `rollback`, `self-heal` or `dry run`. */
export function kindOfOperation(operation: Operation): string {
  if (infoOf(operation, OperationInfo.rollback)) return 'rollback';
  if (operation.sync?.dryRun) return 'dry run';
  return isSelfHeal(operation) ? 'self-heal' : 'sync';
}

export interface OperationUnderWay {
  readonly kind: string;
  readonly phase: string;
  readonly startedAt?: string;
}

export function runningOperation({ operation, status }: Application): OperationUnderWay | undefined {
  const state = status?.operationState;
  if (state && isRunning(state))
    return { kind: kindOfOperation(state.operation), phase: state.phase, startedAt: state.startedAt };
  return operation && { kind: kindOfOperation(operation), phase: 'Requested' };
}

function operationRows(state: OperationState): Row[] {
  const { operation, startedAt, finishedAt } = state;
  const took =
    finishedAt &&
    `took ${formatDuration(Date.parse(finishedAt) - Date.parse(startedAt)).replace(/^0ms/, 'under 1s')}`;
  const revision = shortRevisions(revisionsOf(state.syncResult));
  const facts = [
    `${state.phase}: ${kindOfOperation(operation)}${revision && ` to ${revision}`}`,
    `started ${ago(startedAt)}${initiatorOf(operation) && ` by ${initiatorOf(operation)}`}`,
    took,
    state.retryCount && `retries: ${state.retryCount}`,
  ];
  return [['Operation:', facts.filter(Boolean).join(', ')], ...(state.message ? [['', state.message]] : [])];
}

function summaryRows(app: Application): Row[] {
  const { metadata, spec, status } = app;
  const { sync, health } = verdictOf(app);
  const revision = sync === 'Unknown' ? '' : shortRevisions(revisionsOf(status?.sync));
  return [
    ['Name:', `${metadata.namespace}/${metadata.name}`],
    ['Project:', spec.project],
    ['Cluster:', clusterOf(app)],
    ['Namespace:', spec.destination.namespace],
    ...sourcesOf(spec).map((source) => ['Source:', sourceText(source)]),
    ['Sync Policy:', policyOf(app)],
    ['Sync Status:', `${sync}${revision && ` (${revision})`}`],
    ['Health Status:', health],
    ...(metadata.deletionTimestamp ? [['Deleting:', `requested ${ago(metadata.deletionTimestamp)}`]] : []),
    ...(status?.operationState ? operationRows(status.operationState) : []),
  ];
}

/**
 * Prints apps in one of `APP_FORMATS`. JSON and YAML give one object if a single app was named, and otherwise a
 * list.
 */
export async function printApps(
  installation: Installation,
  apps: readonly Application[],
  { output, single, withResults }: { output: string; single: boolean; withResults?: boolean },
): Promise<void> {
  if (isDataFormat(output)) return printData(single ? apps[0] : apps, output);
  for (const [index, app] of apps.entries()) {
    const views = resourceViews(app, withResults);
    const tree = output === 'wide' ? buildTree(views, []) : await readTree(installation, app, views);
    const conditions = (app.status?.conditions ?? []).map((each) => [
      each.type,
      ago(each.lastTransitionTime),
      each.message,
    ]);
    print([
      ...(index > 0 ? [''] : []),
      ...table(summaryRows(app)),
      ...section(['CONDITION', 'SINCE', 'MESSAGE'], conditions),
      ...section(['RESOURCE', 'STATUS', 'HEALTH', 'HOOK', 'MESSAGE'], treeRows(tree)),
    ]);
  }
}
