import { withGlobalProjects } from '../engine/project/rules/global-projects.ts';
import { readWindow } from '../engine/project/rules/window-schedule.ts';
import { timestamp } from '../formats/duration.ts';
import { Kind } from '../kube/kinds.ts';
import { hideUrlCredentials, InputError, messageOf } from '../messages/errors.ts';
import { didYouMean } from '../messages/nearest.ts';
import type { Application } from '../model/application.ts';
import { projectNameOf } from '../model/names.ts';
import type { Project, SyncWindow } from '../model/project.ts';
import { someOf } from '../state/conditions.ts';
import type { Installation } from './installation.ts';
import { readSettings } from './settings.ts';
import { note, type Row, section, table } from './terminal/text.ts';

export const PROJECT_HEADER = ['NAME', 'APPS', 'DESTINATIONS', 'SOURCES', 'WINDOWS', 'DESCRIPTION'];

export async function listProjects({ client, namespace }: Installation): Promise<Project[]> {
  return (await client.list(Kind.project, { namespace })) as unknown as Project[];
}

export async function getProject(installation: Installation, name: string): Promise<Project> {
  const { client, namespace } = installation;
  const project = await client.get({ ...Kind.project, namespace, name });
  if (project !== undefined) return project as unknown as Project;
  const names = (await listProjects(installation).catch(() => [])).map(({ metadata }) => metadata.name);
  throw new InputError(
    `there is no AppProject "${name}" in namespace ${namespace}${didYouMean(name, names)}`,
  );
}

function destinationsOf({ spec }: Project): string[] {
  return (spec.destinations ?? []).map(
    ({ name, server = '', namespace = '' }) => `${name || hideUrlCredentials(server)},${namespace}`,
  );
}

function sourcesOf({ spec }: Project): string[] {
  return (spec.sourceRepos ?? []).map(hideUrlCredentials);
}

/** `apps` is undefined if the user may not list them. */
export function projectRow(project: Project, apps: readonly Application[] | undefined): Row {
  const { metadata, spec } = project;
  const count = apps?.filter((app) => projectNameOf(app.spec) === metadata.name).length;
  const allowed = [destinationsOf(project), sourcesOf(project)].map((items) => someOf(items, 1) || '<none>');
  return [
    metadata.name,
    String(count ?? '?'),
    ...allowed,
    String(spec.syncWindows?.length ?? 0),
    spec.description,
  ];
}

function stateOf(window: SyncWindow): string {
  const read = readWindow(window);
  if ('problem' in read) return `broken: ${read.problem}`;
  const { open, untilMs } = read.at(Date.now());
  return `${open ? 'open' : 'closed'}${Number.isFinite(untilMs) ? ` until ${timestamp(untilMs)}` : ''}`;
}

function windowRow(window: SyncWindow): Row {
  const { kind, schedule, duration, timeZone, applications, namespaces, clusters, manualSync } = window;
  const subjects = Object.entries({ applications, namespaces, clusters })
    .flatMap(([field, patterns]) => (patterns?.length ? `${field} ${patterns.join()}` : []))
    .join(window.andOperator ? ' and ' : ' or ');
  const when = `${schedule} for ${duration}${timeZone ? ` in ${timeZone}` : ''}`;
  return [kind, when, subjects, manualSync ? 'allowed' : 'held', stateOf(window)];
}

async function inForce(installation: Installation, own: Project): Promise<Project> {
  try {
    return withGlobalProjects(own, await readSettings(installation), await listProjects(installation));
  } catch (error) {
    note(`warning: what global projects add is not shown: ${messageOf(error)}`);
    return own;
  }
}

/** Describes what the project permits, including what it inherits from global projects. */
export async function describeProject(installation: Installation, own: Project): Promise<string[]> {
  const project = await inForce(installation, own);
  const { spec } = project;
  const rows = (label: string, items: readonly string[] | undefined, none = '<none>'): Row[] =>
    (items?.length ? items : [none]).map((item, index) => [index === 0 ? label : '', item]);
  const kinds = (list: Project['spec']['clusterResourceWhitelist']): string[] | undefined =>
    list?.map(({ group, kind, name }) => `${group}/${kind}${name ? `/${name}` : ''}`);
  const accounts = spec.destinationServiceAccounts?.map(
    (it) => `${it.defaultServiceAccount} in ${hideUrlCredentials(it.server)},${it.namespace ?? ''}`,
  );
  return [
    ...table([
      ['Name:', own.metadata.name],
      ['Description:', spec.description],
      ...rows('Repositories:', sourcesOf(project)),
      ...rows('Destinations:', destinationsOf(project)),
      ...rows('Source Namespaces:', spec.sourceNamespaces),
      ...rows('Allowed Cluster Resources:', kinds(spec.clusterResourceWhitelist)),
      ...rows('Denied Cluster Resources:', kinds(spec.clusterResourceBlacklist)),
      ...rows(
        'Allowed Namespaced Resources:',
        kinds(spec.namespaceResourceWhitelist),
        spec.namespaceResourceWhitelist ? '<none>' : '*/*',
      ),
      ...rows('Denied Namespaced Resources:', kinds(spec.namespaceResourceBlacklist)),
      ...rows('Service Accounts:', accounts),
      ...rows(
        'Signature Keys:',
        spec.sourceIntegrity?.git?.policies?.map(
          ({ repos = [], gpg }) =>
            `${gpg?.keys?.join(', ') || '<none>'} (${gpg?.mode ?? 'none'}) for ${repos.map(({ url }) => url).join(', ')}`,
        ) ?? spec.signatureKeys?.map(({ keyID }) => keyID),
      ),
    ]),
    ...section(['WINDOW', 'WHEN', 'FOR', 'MANUAL SYNC', 'NOW'], (spec.syncWindows ?? []).map(windowRow)),
  ];
}
