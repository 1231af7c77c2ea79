import type { Destination } from '../../../model/application.ts';
import type { ClusterInfo } from '../../../model/cluster.ts';
import { hideUrlCredentials } from '../../../messages/errors.ts';
import { unknownFields } from '../../../model/field-problems.ts';
import { globProblem, matchGlob } from '../../../formats/glob.ts';
import { describeKey, type ResourceKey } from '../../../model/object.ts';
import { type Project, projectSchema } from '../../../model/project.ts';
import { normalizeRepoUrl } from '../../../formats/repo-url.ts';

interface KindRule {
  readonly group: string;
  readonly kind: string;
  readonly name?: string;
}

const DOT_SEGMENT = /\/(\.|%2e){1,2}(\/|$)/;

function isDenial(pattern = ''): boolean {
  return pattern.startsWith('!');
}

function refusal(project: Project, what: string, cause: string): string {
  return `${what} is not permitted in project ${project.metadata.name}: ${cause}`;
}

/** Reports an invalid deny pattern. It would match nothing, and so allow everything that it was meant to deny. */
function brokenDenial(field: string, patterns: readonly string[]): string | undefined {
  const broken = patterns.find((pattern) => globProblem(pattern) !== undefined);
  return broken && `${field} has the bad pattern "${hideUrlCredentials(broken)}" (${globProblem(broken)})`;
}

function sourceCause(
  patterns: readonly string[],
  url: string,
  scopedUrls: readonly string[],
): string | undefined {
  const denials = patterns.filter(isDenial);
  const broken = brokenDenial('sourceRepos', denials);
  if (broken) return broken;
  if (denials.length === 0 && patterns.includes('*')) return undefined;
  if (DOT_SEGMENT.test(url)) return 'a URL with . or .. in its path cannot be checked against sourceRepos';
  const matches = (pattern: string, text = url): boolean => matchGlob(normalizeRepoUrl(pattern), text, '/');
  const denial = denials.find(
    (pattern) => matches(pattern.slice(1)) || matches(pattern.slice(1), hideUrlCredentials(url)),
  );
  if (denial) return `sourceRepos denies it with "${hideUrlCredentials(denial)}"`;
  // As in Argo CD, a deny pattern allows every repository that it does not match.
  const allowed =
    denials.length > 0 ||
    patterns.some((pattern) => matches(pattern)) ||
    scopedUrls.some((scoped) => normalizeRepoUrl(scoped) === url);
  return allowed ? undefined : 'no entry of sourceRepos matches it';
}

/** Why the project may not deploy from a repository, if it may not. */
export function sourceRefusal(
  project: Project,
  repoURL: string,
  projectScopedRepoUrls: readonly string[] = [],
): string | undefined {
  const cause = sourceCause(project.spec.sourceRepos ?? [], normalizeRepoUrl(repoURL), projectScopedRepoUrls);
  return (
    cause &&
    `application repo ${hideUrlCredentials(repoURL)} is not permitted in project '${project.metadata.name}': ${cause}`
  );
}

function judgeDestination(
  rule: Destination,
  cluster: ClusterInfo,
  namespace: string,
): 'allow' | 'deny' | undefined {
  const fits = (pattern: string | undefined, text: string): boolean =>
    pattern?.startsWith('!') ? !matchGlob(pattern.slice(1), text) : matchGlob(pattern ?? '', text);
  const nameFits = cluster.name !== '' && fits(rule.name, cluster.name);
  const serverFits = fits(rule.server, cluster.server);
  const namespaceFits = fits(rule.namespace, namespace);
  if ((nameFits || serverFits) && namespaceFits) return 'allow';
  const denied =
    (isDenial(rule.name) && !nameFits) ||
    (isDenial(rule.server) && !serverFits && namespaceFits) ||
    (isDenial(rule.namespace) && !namespaceFits && (serverFits || nameFits));
  return denied ? 'deny' : undefined;
}

function destinationCause(project: Project, cluster: ClusterInfo, namespace: string): string | undefined {
  const rules = project.spec.destinations ?? [];
  const patterns = rules.flatMap((rule) => [rule.server ?? '', rule.name ?? '', rule.namespace ?? '']);
  const broken = brokenDenial('destinations', patterns.filter(isDenial));
  if (broken) return broken;
  const verdicts = rules.map((rule) => judgeDestination(rule, cluster, namespace));
  if (verdicts.includes('deny')) return `destinations[${verdicts.indexOf('deny')}] denies it`;
  const scoped = cluster.project === project.metadata.name;
  if (project.spec.permitOnlyProjectScopedClusters && !scoped) {
    return 'permitOnlyProjectScopedClusters is set, and the cluster is not scoped to the project';
  }
  const allowedByScope =
    scoped && (cluster.namespaces.length === 0 || cluster.namespaces.includes(namespace));
  return allowedByScope || verdicts.includes('allow') ? undefined : 'no entry of destinations matches it';
}

/** Why the project may not deploy to a namespace of a cluster, if it may not. */
export function destinationRefusal(
  project: Project,
  cluster: ClusterInfo,
  namespace: string,
): string | undefined {
  const cause = destinationCause(project, cluster, namespace);
  return (
    cause && refusal(project, `namespace "${namespace}" of ${hideUrlCredentials(cluster.server)}`, cause)
  );
}

/** Like `destinationRefusal`, for an app's own destination and in Argo CD's wording. */
export function appDestinationRefusal(
  project: Project,
  cluster: ClusterInfo,
  namespace: string,
): string | undefined {
  const cause = destinationCause(project, cluster, namespace);
  const what = `application destination server '${hideUrlCredentials(cluster.server)}' and namespace '${namespace}'`;
  return (
    cause &&
    `${what} do not match any of the allowed destinations in project '${project.metadata.name}': ${cause}`
  );
}

/**
 * Converts a rule's patterns to our glob syntax. In Argo CD's resource lists, `[^a]` negates and braces are literal.
 */
function patternsOf({ group, kind, name }: KindRule): string[] {
  return [group, kind, name || '*'].map((pattern) => pattern.replaceAll('[^', '[!').replaceAll('{', '\\{'));
}

/** Why the project may not manage a resource, if it may not. `destinationRefusal` checks the resource's namespace. */
export function resourceRefusal(project: Project, key: ResourceKey): string | undefined {
  const scope = key.namespace === '' ? 'cluster' : 'namespace';
  const allowed = project.spec[`${scope}ResourceWhitelist`];
  const denied: readonly KindRule[] = project.spec[`${scope}ResourceBlacklist`] ?? [];
  const texts = [key.group, key.kind, key.name];
  const names = (rule: KindRule): boolean =>
    patternsOf(rule).every((pattern, index) => matchGlob(pattern, texts[index] ?? ''));
  const refuse = (cause: string): string => refusal(project, describeKey(key), cause);

  const broken = brokenDenial(`${scope}ResourceBlacklist`, denied.flatMap(patternsOf));
  if (broken) return refuse(broken);
  if (denied.some(names)) return refuse(`${scope}ResourceBlacklist names it`);
  const listed = allowed === undefined ? scope === 'namespace' : allowed.some(names);
  return listed ? undefined : refuse(`${scope}ResourceWhitelist does not name it (group "${key.group}")`);
}

/** A namespace pattern is a glob, or a regular expression between slashes. A bad one matches nothing. */
export function matchesNamespacePattern(pattern: string, namespace: string): boolean {
  if (!/^\/.*\/$/.test(pattern)) return matchGlob(pattern, namespace);
  try {
    return new RegExp(pattern.slice(1, -1)).test(namespace);
  } catch {
    return false;
  }
}

/** Why an Application that lives in `appNamespace` may not use the project, if it may not. */
export function appNamespaceRefusal(
  project: Project,
  appNamespace: string,
  controllerNamespace: string,
): string | undefined {
  if (appNamespace === '' || appNamespace === controllerNamespace) return undefined;
  return project.spec.sourceNamespaces?.some((pattern) => matchesNamespacePattern(pattern, appNamespace))
    ? undefined
    : refusal(
        project,
        `an Application in namespace ${appNamespace}`,
        'no entry of sourceNamespaces matches it',
      );
}

/** Refuses a project that has an unknown field, because that field may be a restriction that we would not enforce. */
export function unknownRule(project: Project): string | undefined {
  const [first] = unknownFields(projectSchema.shape.spec, project.spec, ['spec']);
  return first && `${first.message}: it may be a restriction, so the project's apps are not synced`;
}
