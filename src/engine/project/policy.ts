import { projectNameOf } from '../../model/names.ts';
import { ConditionType } from '../../state/conditions.ts';
import { withGlobalProjects } from './rules/global-projects.ts';
import {
  appNamespaceRefusal,
  destinationRefusal,
  resourceRefusal,
  sourceRefusal,
  unknownRule,
} from './rules/permissions.ts';
import type { Application } from '../../model/application.ts';
import type { ClusterInfo } from '../../model/cluster.ts';
import { InputError } from '../../messages/errors.ts';
import { describeKey, type KubeObject, type ResourceKey, secretText } from '../../model/object.ts';
import { type Project, projectSchema } from '../../model/project.ts';
import { describeIssues } from '../../model/schema.ts';
import type { Settings } from '../../model/settings.ts';
import type { RepositoryAccess } from '../../workspace/types.ts';
import type { StepContext } from '../context.ts';
import { final } from '../failures.ts';

/** `recent` may come from a cache. Use `fresh` before starting to change a cluster, and to double-check a refusal. */
export type Freshness = 'fresh' | 'recent';

/** The settings and the project that apply to one app. */
export interface Policy {
  readonly settings: Settings & { readonly digest: string };
  readonly project: Project;
}

/** Turns an error in the controller's configuration into a condition on the app. Other errors are retried. */
export async function configured<Value>(read: () => Promise<Value> | Value): Promise<Value> {
  try {
    return await read();
  } catch (error) {
    throw error instanceof InputError ? final(ConditionType.comparison, error.message) : error;
  }
}

export function readSettings(context: StepContext, freshness: Freshness): Promise<Policy['settings']> {
  return configured(() => context.configuration.settings[freshness]());
}

/** Caches parsed projects. Each step reads its project several times, and many steps share one list of projects. */
const parsedProjects = new WeakMap<KubeObject, Project>();

function parseProject(object: KubeObject): Project {
  const known = parsedProjects.get(object);
  if (known) return known;
  const parsed = projectSchema.safeParse({ spec: {}, ...object });
  const fault = parsed.success ? unknownRule(parsed.data) : describeIssues(parsed.error);
  if (!parsed.success || fault !== undefined)
    throw final(ConditionType.invalidSpec, `project ${object.metadata.name}: ${fault}`);
  parsedProjects.set(object, parsed.data);
  return parsed.data;
}

export async function readPolicy(
  context: StepContext,
  app: Application,
  freshness: Freshness,
): Promise<Policy> {
  const [settings, objects] = await Promise.all([
    readSettings(context, freshness),
    context.configuration.projects[freshness](),
  ]);
  const name = projectNameOf(app.spec);
  const parse = (wanted: string): Project[] =>
    objects.filter(({ metadata }) => metadata.name === wanted).map(parseProject);
  const [own] = parse(name);
  if (own === undefined) {
    if (freshness === 'recent') return readPolicy(context, app, 'fresh');
    throw final(
      ConditionType.invalidSpec,
      `Application referencing project ${name} which does not exist`,
      'missing project',
    );
  }
  const parents = settings.globalProjects.flatMap(({ projectName }) => parse(projectName));
  const project = await configured(() => withGlobalProjects(own, settings, parents));
  const refusal = appNamespaceRefusal(project, app.metadata.namespace ?? '', context.namespace);
  if (refusal === undefined) return { settings, project };
  if (freshness === 'recent') return readPolicy(context, app, 'fresh');
  throw final(ConditionType.invalidSpec, refusal);
}

export async function readAccess(
  { configuration }: Pick<StepContext, 'configuration'>,
  project: string,
): Promise<RepositoryAccess> {
  return { ...(await configuration.repositories.recent()), project: projectNameOf({ project }) };
}

export function repositoryRefusal(
  project: Project,
  access: RepositoryAccess,
  url: string,
): string | undefined {
  const scoped = access.secrets
    .filter((secret) => secretText(secret, 'project')?.trim() === project.metadata.name)
    .flatMap((secret) => secretText(secret, 'url')?.trim() ?? []);
  return sourceRefusal(project, url, scoped);
}

/** Why an app may not manage a resource, if its project or its cluster's Secret forbids that. */
export function keyRefusal(project: Project, cluster: ClusterInfo, key: ResourceKey): string | undefined {
  const { namespaces, clusterResources } = cluster;
  if (namespaces.length > 0 && !(key.namespace ? namespaces.includes(key.namespace) : clusterResources))
    return `${describeKey(key)} is outside the namespaces that the cluster's Secret allows (${namespaces.join(', ')})`;
  return (
    resourceRefusal(project, key) ??
    (key.namespace ? destinationRefusal(project, cluster, key.namespace) : undefined)
  );
}
