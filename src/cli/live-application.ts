import { managedEntries } from '../apply/managed-fields.ts';
import type { StepContext } from '../engine/context.ts';
import { permittedCluster } from '../engine/destination/resolve.ts';
import { type ManagedResource, managedResources } from '../engine/diff/managed-resources.ts';
import { openDestination } from '../engine/destination/open.ts';
import { assess } from '../engine/refresh/assess.ts';
import { keyOfEntry } from '../engine/refresh/rules/findings.ts';
import { place } from '../engine/source/place.ts';
import { renderingOf } from '../engine/source/render.ts';
import { revisionsNow } from '../engine/source/revision.ts';
import { textAt } from '../formats/fields.ts';
import { InputError } from '../messages/errors.ts';
import type { Application } from '../model/application.ts';
import type { ClusterInfo } from '../model/cluster.ts';
import { FIELD_MANAGER } from '../model/names.ts';
import { keyText, type KubeObject, type ResourceKey } from '../model/object.ts';
import { revisionsOf, sourcesOf, statusMatchesSpec } from '../model/target.ts';
import { type LocalFlags, localFolders } from '../offline/local-app.ts';
import { withLocalEngine } from '../operate/local/engine.ts';
import { type Limits, withOwnRights } from '../operate/local/own-rights.ts';
import { askedRevisions, type RevisionFlags } from '../operate/actions/sync-request.ts';
import type { OperatingOptions } from './operating.ts';
import type { Person } from '../operate/installation.ts';

export interface LiveFlags extends OperatingOptions, RevisionFlags, LocalFlags {
  readonly pluginDir?: string;
  readonly onBehalfOf?: Person | undefined;
  /** Keeps tool output, which may contain secrets, out of error messages. */
  readonly discreet?: boolean;
}

/** An app with the flags applied, its destination cluster, and its resolved revisions. */
interface Resolved {
  readonly app: Application;
  readonly cluster: ClusterInfo;
  readonly revisions: readonly string[];
  readonly limits: Limits;
}

function withFirstPath(app: Application, path: string): Application {
  const sources = sourcesOf(app.spec).map((source, index) => (index === 0 ? { ...source, path } : source));
  return {
    ...app,
    spec: { ...app.spec, ...(app.spec.sources?.length ? { sources } : { source: sources[0] }) },
  };
}

async function withEngine<Result>(
  stored: Application,
  flags: LiveFlags,
  use: (context: StepContext, resolved: Resolved) => Promise<Result>,
): Promise<Result> {
  const local = localFolders(flags);
  if (local.root !== undefined && local.path === undefined)
    throw new InputError('--local-repo-root needs --local DIR');
  const app = local.path === undefined ? stored : withFirstPath(stored, local.path);
  const sources = sourcesOf(app.spec);
  const localCheckout = (repoURL: string): string | undefined =>
    repoURL === sources[0]?.repoURL ? local.root : undefined;
  return withLocalEngine({ ...flags, localCheckout }, (engine) =>
    withOwnRights(
      { ...engine, rendersLocally: local.root !== undefined },
      { app, home: flags },
      async (context, limits) => {
        const cluster = await permittedCluster(context, app, app.spec.destination, 'fresh');
        const revisions = await revisionsNow(context, app, sources, askedRevisions(app, flags));
        return use(context, { app, cluster, revisions, limits });
      },
    ),
  );
}

export function renderLiveApplication(stored: Application, flags: LiveFlags): Promise<readonly KubeObject[]> {
  return withEngine(stored, flags, async (context, { app, cluster, revisions }) => {
    const { destination } = app.spec;
    const sources = sourcesOf(app.spec);
    const { manifests } = await renderingOf(context, { app, destination, sources }, { cluster, revisions });
    const dest = await openDestination(context, app, cluster);
    return (await place(dest, manifests, destination.namespace ?? '')).manifests;
  });
}

/**
 * Whether no other field manager has written the object since the last sync. If one has, the sync status in the
 * Application may be outdated.
 */
function isAsApplied(live: KubeObject | undefined): boolean {
  const writes = (live ? managedEntries(live) : []).filter(({ subresource }) => subresource !== 'status');
  const timeOf = (entry: unknown): string => textAt(entry, 'time');
  const ours = writes.filter(({ manager }) => manager === FIELD_MANAGER);
  return writes.every((entry) => ours.includes(entry) || ours.some((own) => timeOf(own) > timeOf(entry)));
}

export interface LiveDiff {
  /** The resources that a sync would create, change or delete. */
  readonly changed: readonly ManagedResource[];
  /** The resources that the user may not read, except those that a worker found Synced at these revisions. */
  readonly unread: readonly ResourceKey[];
}

/**
 * Compares the app with its cluster as a refresh would. For a resource that the user may not read or dry-run, it
 * relies on the worker's result in the app's status.
 */
export function diffLiveApplication(stored: Application, flags: LiveFlags): Promise<LiveDiff> {
  return withEngine(stored, flags, async (context, { app, cluster, revisions, limits }) => {
    const assessed = await assess(context, app, { cluster, revisions, recheck: { checkLive: true } });
    const resources = await managedResources(context, await openDestination(context, app, cluster), assessed);
    const entries = (app.status?.resources ?? []).filter(({ hook }) => !hook);
    const isJudged =
      !context.rendersLocally &&
      statusMatchesSpec(app) &&
      revisionsOf(app.status?.sync).join() === revisions.join();
    const synced = new Set(entries.filter(({ status }) => isJudged && status === 'Synced').map(keyText));
    const keys = new Map([...entries.map(keyOfEntry), ...resources].map((key) => [keyText(key), key]));
    const stands = (it: ManagedResource): boolean => {
      const limit = limits.get(keyText(it));
      return (
        limit === undefined || (limit === 'estimated' && !(synced.has(keyText(it)) && isAsApplied(it.live)))
      );
    };
    return {
      changed: resources.filter((it) => it.modified && stands(it)),
      unread: [...keys].flatMap(([id, key]) => (limits.get(id) === 'unread' && !synced.has(id) ? key : [])),
    };
  });
}
