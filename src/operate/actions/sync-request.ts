import { isAutomated } from '../../engine/refresh/rules/auto-sync.ts';
import type { Application } from '../../model/application.ts';
import { InputError } from '../../messages/errors.ts';
import { didYouMean } from '../../messages/nearest.ts';
import { OperationInfo } from '../../model/names.ts';
import type { Operation, RetryStrategy } from '../../model/operation.ts';
import { hasMultipleSources, sourcesOf } from '../../model/target.ts';
import { chooseResources } from '../inspect/resources.ts';

export interface RevisionFlags {
  readonly revision?: string;
  readonly revisions?: readonly string[];
  readonly sourcePositions?: readonly string[];
  readonly sourceNames?: readonly string[];
}

export interface SyncFlags extends RevisionFlags {
  readonly prune?: boolean;
  readonly dryRun?: boolean;
  readonly force?: boolean;
  readonly replace?: boolean;
  readonly serverSide?: boolean;
  readonly applyOutOfSyncOnly?: boolean;
  readonly strategy?: 'apply' | 'hook';
  readonly resource?: readonly string[];
  readonly info?: Readonly<Record<string, string>>;
  readonly breakGlass?: boolean;
  readonly reason?: string;
  readonly retryLimit?: number;
  readonly retryRefresh?: boolean;
  readonly retryBackoffDuration?: string;
  readonly retryBackoffMaxDuration?: string;
  readonly retryBackoffFactor?: number;
}

function targetsOf(app: Application): string[] {
  return sourcesOf(app.spec).map((source) => source.targetRevision || 'HEAD');
}

/** A revision for each source, or undefined if the flags name none. */
export function askedRevisions(app: Application, flags: RevisionFlags): string[] | undefined {
  const { revision, revisions = [], sourceNames = [] } = flags;
  const names = sourcesOf(app.spec).map((source) => source.name ?? '');
  if (revision !== undefined) {
    if (revision.trim() === '') throw new InputError('--revision is empty');
    if (names.length === 1) return [revision];
    throw new InputError(
      `${app.metadata.name} has ${names.length} sources: use --revisions with --source-positions or --source-names`,
    );
  }
  const positions = (flags.sourcePositions ?? [])
    .flatMap((list) => list.split(','))
    .map((position) => {
      if (names[Number(position) - 1] !== undefined) return Number(position) - 1;
      throw new InputError(`--source-positions "${position}" must be from 1 to ${names.length}`);
    });
  const named = sourceNames.map((name) => {
    if (name !== '' && names.includes(name)) return names.indexOf(name);
    throw new InputError(`${app.metadata.name} has no source named "${name}"${didYouMean(name, names)}`);
  });
  const indexes = [...positions, ...named];
  if (indexes.length !== revisions.length) {
    throw new InputError('each --revisions needs one --source-positions or --source-names');
  }
  if (indexes.length === 0) return undefined;
  return targetsOf(app).map((target, index) => revisions[indexes.indexOf(index)] ?? target);
}

function retryOf(app: Application, flags: SyncFlags): RetryStrategy | undefined {
  const own = app.spec.syncPolicy?.retry;
  const retry = {
    limit: flags.retryLimit ?? own?.limit,
    refresh: flags.retryRefresh ?? own?.refresh,
    backoff: {
      duration: flags.retryBackoffDuration ?? own?.backoff?.duration,
      maxDuration: flags.retryBackoffMaxDuration ?? own?.backoff?.maxDuration,
      factor: flags.retryBackoffFactor ?? own?.backoff?.factor,
    },
  };
  return retry.limit ? retry : undefined;
}

/** The app's sync options, overridden by the flags. */
function syncOptionsOf(app: Application, flags: SyncFlags): string[] {
  const switches = {
    Replace: flags.replace,
    ServerSideApply: flags.serverSide,
    ApplyOutOfSyncOnly: flags.applyOutOfSyncOnly,
  };
  const asked = Object.entries(switches).flatMap(([name, on]) => (on ? [`${name}=`] : []));
  const kept = (app.spec.syncPolicy?.syncOptions ?? []).filter(
    (option) => !asked.some((prefix) => option.startsWith(prefix)),
  );
  return [...kept, ...asked.map((prefix) => `${prefix}true`)];
}

/** The `operation` that the flags of `app sync` ask for. */
export function syncRequest(app: Application, flags: SyncFlags): Operation {
  const revisions = askedRevisions(app, flags);
  if (revisions && isAutomated(app) && !flags.dryRun && revisions.join() !== targetsOf(app).join()) {
    throw new InputError(
      `cannot sync ${app.metadata.name} to ${revisions.join(', ')}: automated sync follows ${targetsOf(app).join(', ')}; turn it off, or use "tiphys app rollback"`,
    );
  }
  if (flags.breakGlass && flags.reason === undefined) throw new InputError('--break-glass needs --reason');
  const info = Object.entries({
    ...flags.info,
    ...(flags.reason !== undefined && { [OperationInfo.reason]: flags.reason }),
    ...(flags.breakGlass && { [OperationInfo.breakGlass]: flags.reason ?? '' }),
  }).map(([name, value]) => ({ name, value }));
  const resources = flags.resource && chooseResources(app, flags.resource);
  return {
    sync: {
      ...(hasMultipleSources(app.spec) ? { revisions } : { revision: revisions?.[0] }),
      prune: flags.prune,
      dryRun: flags.dryRun,
      syncOptions: syncOptionsOf(app, flags),
      syncStrategy: { [flags.strategy ?? 'hook']: { force: flags.force } },
      resources: resources?.map(({ group, kind, namespace, name }) => ({ group, kind, namespace, name })),
    },
    info: info.length > 0 ? info : undefined,
    retry: retryOf(app, flags),
  };
}
