import { retryConflicts } from '../kube/conflicts.ts';
import { isConflict, isNotFound } from '../kube/errors.ts';
import { Kind } from '../kube/kinds.ts';
import type { Application } from '../model/application.ts';
import type { EventDraft } from '../model/event.ts';
import { canonicalJson } from '../formats/json.ts';
import type { AppRef, KubeObject, NamespacedName } from '../model/object.ts';
import type { Operation } from '../model/operation.ts';
import { backoff, orBackoff, type StateAccess } from './access.ts';
import { nextRecord, recordOf } from './app-record.ts';
import type { RecordChange } from './record-schema.ts';
import { backUpRecord, withRestoredRecord } from './record-backup.ts';
import { Annotation } from '../model/names.ts';
import { superseded } from '../model/failure.ts';

export type { AppRef };

/** Everything that the controller may write to an Application. It never writes the spec. */
export interface AppChange {
  readonly status?: Application['status'];
  /** An undefined value removes the annotation. */
  readonly annotations?: Readonly<Record<string, string | undefined>>;
  /** Fields of the app's record. An undefined value removes the field. */
  readonly record?: RecordChange;
  /** Events to report that cannot be derived from the difference between the old and the new app. */
  readonly events?: readonly EventDraft[];
  readonly finalizers?: readonly string[];
  /** Null removes the field. */
  readonly operation?: Operation | null;
}

export function appRefOf({ metadata }: Application): AppRef {
  return { namespace: metadata.namespace ?? '', name: metadata.name, uid: metadata.uid ?? '' };
}

/** The API server has checked the object against the CRD; `readApplication` checks it against our schema. */
export function asApplication(object: KubeObject): Application {
  return object as unknown as Application;
}

export async function findApp(
  { home }: Pick<StateAccess, 'home'>,
  { namespace, name }: NamespacedName,
): Promise<Application | undefined> {
  const object = await home.get({ ...Kind.application, namespace, name });
  return object && asApplication(object);
}

export async function getApp(access: StateAccess, ref: AppRef): Promise<Application> {
  const app = await orBackoff('read the Application', () => findApp(access, ref));
  if (app?.metadata.uid !== ref.uid) throw superseded();
  return app;
}

/** Caches this version of the app for later steps, and returns the version to pass to `recallApp`. */
export function rememberApp({ memos }: StateAccess, app: Application): string {
  const version = app.metadata.resourceVersion ?? '';
  memos.applications.set(`${app.metadata.uid}/${version}`, app);
  return version;
}

/** Returns the cached version of the app, or else reads the current one. */
export async function recallApp(
  access: StateAccess,
  ref: AppRef & { readonly version: string },
): Promise<Application> {
  return access.memos.applications.get(`${ref.uid}/${ref.version}`) ?? getApp(access, ref);
}

function patchOf(app: Application, change: AppChange): object[] {
  const { status, finalizers, annotations = {}, operation } = change;
  const put = (path: string, old: unknown, value: unknown): object[] =>
    canonicalJson(old) === canonicalJson(value) ? [] : [{ op: 'add', path, value }];
  return [
    ...(status ? put('/status', app.status, status) : []),
    ...(finalizers ? put('/metadata/finalizers', app.metadata.finalizers ?? [], finalizers) : []),
    ...put('/metadata/annotations', app.metadata.annotations ?? {}, {
      ...app.metadata.annotations,
      ...annotations,
    }),
    ...(operation ? put('/operation', app.operation, operation) : []),
    ...(operation === null && app.operation ? [{ op: 'remove', path: '/operation' }] : []),
  ];
}

function withChange(app: Application, change: AppChange): Application {
  const { status = app.status, finalizers = app.metadata.finalizers, operation = app.operation } = change;
  const annotations = { ...app.metadata.annotations, ...change.annotations } as Record<string, string>;
  const metadata = { ...app.metadata, annotations, finalizers: finalizers && [...finalizers] };
  return { ...app, metadata, status, operation: operation ?? undefined };
}

/**
 * Writes a change to an Application. It applies the result of `decide` as a JSON patch that has a
 * resourceVersion precondition. On a conflict it reads the app and calls `decide` again. The same patch
 * updates the app record and adds the events that report the change.
 */
export async function changeApp(
  access: StateAccess,
  from: Application,
  decide: (app: Application) => AppChange | Promise<AppChange>,
): Promise<Application> {
  const ref = appRefOf(from);
  let hasLostRace = false;

  async function write(isRetry: boolean): Promise<Application> {
    hasLostRace = false;
    const app = isRetry ? await getApp(access, ref) : from;
    const restored = await withRestoredRecord(access, app);
    const change = await decide(restored);
    const changed = nextRecord(restored, change.status ?? app.status, change.record);
    const record = { ...changed, ...access.events.record(restored, withChange(app, change), change) };
    const annotations = {
      ...restored.metadata.annotations,
      ...change.annotations,
      [Annotation.record]: canonicalJson(record),
    };
    const patch = patchOf(app, { ...change, annotations });
    if (patch.length === 0) return app;
    await backUpRecord(access, app, recordOf(restored), record);
    if (app.metadata.deletionTimestamp && change.finalizers?.length === 0)
      await access.events.beforeItGoes(withChange(app, { ...change, annotations }));
    const precondition = {
      op: 'add',
      path: '/metadata/resourceVersion',
      value: app.metadata.resourceVersion,
    };
    try {
      const written = await access.home.patch({ ...Kind.application, ...ref }, 'json', [
        precondition,
        ...patch,
      ]);
      access.events.written(app, asApplication(written));
      return asApplication(written);
    } catch (error) {
      // A JSON patch that no longer applies, such as the removal of a missing field, is rejected as invalid
      // and not as a conflict. So check whether the app has changed.
      hasLostRace =
        isConflict(error) ||
        isNotFound(error) ||
        (await getApp(access, ref)).metadata.resourceVersion !== app.metadata.resourceVersion;
      throw backoff('write the Application', error);
    }
  }

  return retryConflicts(write, () => hasLostRace);
}

/** The app with these events in its record, for a set's update, which writes the spec and so cannot use `changeApp`. */
export async function withEvents(
  access: StateAccess,
  app: Application,
  events: readonly EventDraft[],
): Promise<Application> {
  const restored = await withRestoredRecord(access, app);
  const record = { ...recordOf(restored), ...access.events.record(restored, restored, { events }) };
  return withChange(restored, { annotations: { [Annotation.record]: canonicalJson(record) } });
}
