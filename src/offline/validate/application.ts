import { ConditionType } from '../../state/conditions.ts';
import { allClusters, chooseCluster, trimServer } from '../../engine/destination/rules/choose-cluster.ts';
import { withGlobalProjects } from '../../engine/project/rules/global-projects.ts';
import {
  appNamespaceRefusal,
  destinationRefusal,
  resourceRefusal,
  sourceRefusal,
} from '../../engine/project/rules/permissions.ts';
import { specProblems } from '../../engine/refresh/rules/spec.ts';
import type { ClusterInfo } from '../../model/cluster.ts';
import { hideUrlCredentials } from '../../messages/errors.ts';
import { DEFAULT_PROJECT, NAMESPACE_NAME, projectNameOf } from '../../model/names.ts';
import { didYouMean } from '../../messages/nearest.ts';
import { keyOf, secretText } from '../../model/object.ts';
import type { Project } from '../../model/project.ts';
import { hasMultipleSources, sourcesOf } from '../../model/target.ts';
import { errorIn, type Problem, warningIn } from '../problem.ts';
import { scopesFor } from '../render-app.ts';
import type { SurveyedApp } from '../find/survey.ts';
import type { Workspace } from '../workspace.ts';

const DESTINATION = ['spec', 'destination'];

interface Target {
  /** Absent if the files do not say which cluster it is. */
  readonly cluster?: ClusterInfo;
  readonly problem?: string;
  /** For a cluster that is not among the files: a "did you mean" hint, which may be empty. */
  readonly hint?: string;
}

/**
 * Resolves the app's destination. If the files have no cluster Secret, any cluster is accepted. If they have
 * one, they are assumed to list all clusters.
 */
function targetOf(workspace: Workspace, { object }: SurveyedApp): Target {
  const { destination } = object.spec;
  const registered = workspace.cluster.clusters();
  const choice = chooseCluster(destination, registered, workspace.settings.inClusterEnabled);
  if (choice.kind === 'found') return { cluster: choice.cluster };
  if (choice.kind === 'unregistered' && registered.length === 0) return {};
  const known = allClusters(registered, true).map(({ name, server }) => (destination.server ? server : name));
  const hint =
    choice.kind === 'unregistered'
      ? didYouMean(hideUrlCredentials(destination.server || (destination.name ?? '')), known)
      : undefined;
  return { problem: choice.message, hint };
}

/**
 * Checks a destination against a project. If only the cluster's name or only its URL is known, it is refused
 * only if no rule could possibly match.
 */
function namespaceRefusal(
  project: Project,
  app: SurveyedApp,
  cluster: ClusterInfo | undefined,
  namespace: string,
): string | undefined {
  if (cluster !== undefined) return destinationRefusal(project, cluster, namespace);
  const { name = '', server = '' } = app.object.spec.destination;
  const scope = project.spec.permitOnlyProjectScopedClusters === true ? project.metadata.name : '';
  const guess = {
    name,
    server: trimServer(server) || name,
    namespaces: [],
    clusterResources: true,
    project: scope,
    skipReconcile: false,
  };
  const refusal = destinationRefusal(project, guess, namespace);
  const couldMeanIt = (project.spec.destinations ?? []).some((rule) => {
    const other = name === '' ? { name: rule.name ?? '' } : { server: rule.server ?? '' };
    return destinationRefusal(project, { ...guess, ...other }, namespace) === undefined;
  });
  return couldMeanIt ? undefined : refusal;
}

function projectProblems(
  workspace: Workspace,
  app: SurveyedApp,
  project: Project,
  target: Target,
): Problem[] {
  const { spec, metadata } = app.object;
  const scopedUrls = workspace.cluster
    .secrets('repository')
    .filter((secret) => secretText(secret, 'project')?.trim() === spec.project)
    .map((secret) => secretText(secret, 'url')?.trim() ?? '');
  const refuseNamespace = (namespace: string): string | undefined =>
    target.problem === undefined ? namespaceRefusal(project, app, target.cluster, namespace) : undefined;
  const isNamespaced = scopesFor(workspace, app.manifests ?? []);
  const resourceRefusals = (app.manifests ?? []).map(keyOf).map((key) => {
    const isElsewhere = key.namespace !== '' && key.namespace !== spec.destination.namespace;
    const refusal =
      resourceRefusal(project, key) ?? (isElsewhere ? refuseNamespace(key.namespace) : undefined);
    // A kind of unknown scope passes if it would be allowed as a cluster-scoped kind.
    const mayPass =
      isNamespaced(key) === undefined && resourceRefusal(project, { ...key, namespace: '' }) === undefined;
    return mayPass ? undefined : refusal;
  });
  const sourcePath = (index: number): PropertyKey[] =>
    hasMultipleSources(spec) ? ['spec', 'sources', index] : ['spec', 'source'];
  const refusals: (readonly [string | undefined, readonly PropertyKey[]])[] = [
    // A project is always in the controller's namespace, so its own namespace tells which that is.
    [
      appNamespaceRefusal(
        project,
        metadata.namespace ?? '',
        project.metadata.namespace ?? workspace.namespace,
      ),
      ['metadata', 'namespace'],
    ],
    ...sourcesOf(spec).map(
      ({ repoURL }, index) =>
        [sourceRefusal(project, repoURL, scopedUrls), [...sourcePath(index), 'repoURL']] as const,
    ),
    [refuseNamespace(spec.destination.namespace ?? ''), DESTINATION],
    ...resourceRefusals.map((refusal) => [refusal, ['spec', 'project']] as const),
  ];
  return refusals.flatMap(([refusal, path]) => (refusal === undefined ? [] : [errorIn(app, refusal, path)]));
}

/**
 * Checks an app's spec, destination and project. If the files have no AppProject, any project is accepted. If
 * they have one, they are assumed to list all but `default`. Unless `isComplete` says that every app was
 * rendered, a missing project counts only as unchecked.
 */
export function applicationProblems(workspace: Workspace, app: SurveyedApp, isComplete: boolean): Problem[] {
  const { spec } = app.object;
  const problems = specProblems(app.object).map(({ type, message, path }) =>
    (type === ConditionType.invalidSpec ? errorIn : warningIn)(app, message, path),
  );
  if (spec.destination.namespace && !NAMESPACE_NAME.test(spec.destination.namespace))
    problems.push(
      errorIn(app, 'spec.destination.namespace takes up to 63 lower-case letters, digits and "-"', [
        ...DESTINATION,
        'namespace',
      ]),
    );
  const target = targetOf(workspace, app);
  // An app that could not be rendered may define the missing object, unless the name looks like a typo of a known
  // one.
  const absent = (message: string, hint: string, path: readonly string[]): Problem => ({
    ...errorIn(app, message + hint, path),
    need: isComplete || hint !== '' ? undefined : 'cluster',
  });
  if (target.problem !== undefined)
    problems.push(
      target.hint === undefined
        ? errorIn(app, target.problem, DESTINATION)
        : absent(target.problem, target.hint, DESTINATION),
    );

  const projects = workspace.cluster.projects();
  const name = projectNameOf(spec);
  const [refusals] = workspace.cluster
    .projectsNamed(name)
    .map((project) =>
      projectProblems(workspace, app, withGlobalProjects(project, workspace.settings, projects), target),
    )
    .toSorted((a, b) => a.length - b.length);
  if (refusals !== undefined) return [...problems, ...refusals];
  if (projects.length === 0 || name === DEFAULT_PROJECT) return problems;
  const hint = didYouMean(name, [DEFAULT_PROJECT, ...projects.map((each) => each.metadata.name)]);
  return [
    ...problems,
    absent(`project "${name}" is not among the AppProjects in the files`, hint, ['spec', 'project']),
  ];
}
