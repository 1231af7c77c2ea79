import { retryConflicts } from '../kube/conflicts.ts';
import { isForbidden } from '../kube/errors.ts';
import { Kind } from '../kube/kinds.ts';
import type { KindRef, ObjectRef } from '../kube/types.ts';
import type { Application } from '../model/application.ts';
import { InputError } from '../messages/errors.ts';
import { didYouMean } from '../messages/nearest.ts';
import type { KubeObject, NamespacedName, ObjectMeta } from '../model/object.ts';
import { matchesSelector, parseSelector } from '../model/selector.ts';
import { BY_CLI, type Installation } from './installation.ts';

export interface AppFilter {
  readonly selector?: string;
  readonly project?: readonly string[];
}

export function refOf({ metadata }: Application): ObjectRef {
  return { ...Kind.application, namespace: metadata.namespace ?? '', name: metadata.name };
}

/** The name as the user would type it: `NAMESPACE/NAME` only outside the controller's namespace. */
export function shownName(
  { namespace }: Installation,
  { metadata }: { readonly metadata: ObjectMeta },
): string {
  return metadata.namespace === namespace ? metadata.name : `${metadata.namespace}/${metadata.name}`;
}

/** Lists in all namespaces, or only in the controller's if the user may not list cluster-wide. */
export function listWherePermitted(
  { client, namespace }: Installation,
  kind: KindRef,
): Promise<KubeObject[]> {
  return client.list(kind).catch((error: unknown) => {
    if (isForbidden(error)) return client.list(kind, { namespace });
    throw error;
  });
}

/**
 * Whether this controller manages the app: it is in the controller's namespace, or its status names that
 * namespace. With `--app-namespace`, every app counts.
 */
export function isOfInstallation({ namespace, appNamespace }: Installation, app: Application): boolean {
  return (
    Boolean(appNamespace) || [app.metadata.namespace, app.status?.controllerNamespace].includes(namespace)
  );
}

export async function listApps(installation: Installation, filter: AppFilter = {}): Promise<Application[]> {
  const { client, appNamespace } = installation;
  const selector = parseSelector(filter.selector ?? '');
  const found = appNamespace
    ? await client.list(Kind.application, { namespace: appNamespace })
    : await listWherePermitted(installation, Kind.application);
  return (found as unknown as Application[])
    .filter((app) => isOfInstallation(installation, app))
    .filter((app) => matchesSelector(selector, app.metadata.labels))
    .filter((app) => filter.project?.includes(app.spec.project) ?? true);
}

/** Parses `NAME` or `NAMESPACE/NAME`. */
export function parseName(installation: Installation, text: string, of: 'an app' | 'a set'): NamespacedName {
  const [, namespace = installation.appNamespace ?? installation.namespace, name] =
    /^(?:([\w-]+)\/)?(\w[\w.-]*)$/.exec(text) ?? [];
  if (name === undefined) throw new InputError(`"${text}" is not ${of}'s name: write NAME or NAMESPACE/NAME`);
  return { namespace, name };
}

export async function findApp(installation: Installation, text: string): Promise<Application | undefined> {
  const id = parseName(installation, text, 'an app');
  return (await installation.client.get({ ...Kind.application, ...id })) as Application | undefined;
}

export async function getApp(installation: Installation, text: string): Promise<Application> {
  const app = await findApp(installation, text);
  if (app !== undefined) return app;
  const others = await listWherePermitted(installation, Kind.application).catch(() => []);
  const names = others.map((other) => shownName(installation, other));
  const elsewhere = names.find((name) => name.endsWith(`/${text}`));
  const where = text.includes('/')
    ? ''
    : ` in namespace ${installation.appNamespace ?? installation.namespace}`;
  const hint = didYouMean(text, names) || (elsewhere ? ` (did you mean "${elsewhere}"?)` : '');
  throw new InputError(`there is no Application "${text}"${where}${hint}`);
}

/**
 * The apps that a command acts on. An empty selector, as from an unset shell variable, is an error and never
 * means all apps.
 */
export async function chooseApps(
  installation: Installation,
  names: readonly string[],
  filter: AppFilter,
): Promise<Application[]> {
  const filtered = Boolean(filter.selector?.trim()) || filter.project !== undefined;
  if (filter.selector?.trim() === '') throw new InputError('--selector is empty');
  if (filtered === names.length > 0) {
    throw new InputError(`name the apps or choose them with --selector${filtered ? ', not both' : ''}`);
  }
  if (!filtered) return Promise.all([...new Set(names)].map((name) => getApp(installation, name)));
  const apps = await listApps(installation, filter);
  if (apps.length > 0) return apps;
  const asked = [
    filter.selector && `selector ${filter.selector}`,
    filter.project && `project ${filter.project.join(', ')}`,
  ];
  throw new InputError(`no Application matches ${asked.filter(Boolean).join(' and ')}`);
}

export type AppPatch = Readonly<Record<string, unknown>> & { readonly metadata?: object };

/** Patches the app with the result of `decide`. After a conflict, it reads the app and calls `decide` again. */
export async function changeApp(
  installation: Installation,
  app: Application,
  decide: (current: Application) => AppPatch,
): Promise<Application> {
  const name = `${app.metadata.namespace}/${app.metadata.name}`;
  return retryConflicts(async (isRetry) => {
    const current = isRetry ? await getApp(installation, name) : app;
    if (current.metadata.uid !== app.metadata.uid) throw new InputError(`${name} was deleted and recreated`);
    const patch = decide(current);
    const metadata = { ...patch.metadata, resourceVersion: current.metadata.resourceVersion };
    const changed = await installation.client.patch(refOf(app), 'merge', { ...patch, metadata }, BY_CLI);
    return changed as unknown as Application;
  });
}
