import { expandApplicationSet } from '../../generators/expand.ts';
import type { GeneratorSources } from '../../generators/types.ts';
import type { Application } from '../../model/application.ts';
import type { ApplicationSet } from '../../model/applicationset.ts';
import { forLackOf } from '../../messages/needs.ts';
import { sourcesOf } from '../../model/target.ts';
import { toJson } from '../../formats/json.ts';
import { type Defined, errorIn, type Origin, type Problem, warningIn } from '../problem.ts';
import type { Workspace } from '../workspace.ts';

export interface Expanded {
  readonly set: Defined<ApplicationSet>;
  readonly applications: readonly Defined<Application>[];
  /** If any of these is an error, `applications` may be incomplete. */
  readonly problems: readonly Problem[];
}

function generatorRenderer(workspace: Workspace): GeneratorSources['renderer'] {
  const { renderer, parameters } = workspace;
  const localDirs = new Set<string>();
  // A working tree has no commit, so a local tree's folder is used as its revision.
  return {
    async resolveRevision(source, access, signal) {
      const tree = await workspace.treeOf(source);
      if (tree === undefined) return renderer.resolveRevision(source, access, signal);
      const dir = parameters.generators.skipSubmodules ? workspace.withoutSubmodules(tree.dir) : tree.dir;
      localDirs.add(dir);
      return dir;
    },
    withCheckout: (request, use) =>
      localDirs.has(request.commit) ? use(request.commit) : renderer.withCheckout(request, use),
    verifySignature: () => Promise.resolve(),
  };
}

function generatorSources(workspace: Workspace): GeneratorSources {
  const { cluster } = workspace;
  const { skipSubmodules, hiddenDirectories, newGitFileGlobbing } = workspace.parameters.generators;
  return {
    clusterSecrets: () => cluster.secrets('cluster'),
    readSecret: (name, namespace) => cluster.find('Secret', name, namespace),
    readConfigMap: (name, namespace) => cluster.find('ConfigMap', name, namespace),
    // Generators use a project only for its signature keys. Give them an empty one, since uncommitted edits are
    // unsigned.
    readProject: (name) => ({ apiVersion: '', kind: 'AppProject', metadata: { name }, spec: {} }),
    listResources(apiVersion, plural, { name }) {
      const kind = cluster
        .kinds()
        .find((each) => [`${each}s`, `${each}es`].some((word) => word.toLowerCase() === plural));
      if (kind === undefined)
        throw forLackOf('cluster', new Error(`no ${plural} are among the files: pass them with --config`));
      return cluster
        .objects(kind)
        .filter((object) => object.apiVersion === apiVersion && (!name || object.metadata.name === name));
    },
    renderer: generatorRenderer(workspace),
    access: (project) => ({ ...cluster.access(project), skipSubmodules }),
    offline: workspace.flags.offline,
    hiddenDirectories,
    newGitFileGlobbing,
  };
}

/** Whether the template used a parameter that the element does not have. */
function isUnfilled({ spec }: Application): boolean {
  const sources = sourcesOf(spec).map(({ repoURL, path, chart, targetRevision }) => [
    repoURL,
    path,
    chart,
    targetRevision,
  ]);
  return (
    sources.some(([repoURL]) => !repoURL) ||
    /\{\{|<no value>/.test(toJson([sources, spec.destination, spec.project]))
  );
}

export async function expandSet(workspace: Workspace, set: Defined<ApplicationSet>): Promise<Expanded> {
  const expansion = await expandApplicationSet(set.object, generatorSources(workspace));
  const origin: Origin = { locate: (path = []) => set.origin.locate(['spec', 'template', ...path]) };
  const generators = ['spec', 'generators'];
  const kinds = toJson(set.object.spec.generators);
  // Without cluster Secrets, only the built-in cluster is generated, and it lacks the labels and annotations that
  // the template may use.
  const lacksClusters = workspace.cluster.clusters().length === 0 && kinds.includes('"clusters":');
  const applications = expansion.applications.filter((app) => !(lacksClusters && isUnfilled(app)));
  const problems = expansion.problems.map(({ stage, message, need }): Problem => ({
    ...errorIn(set, message, stage === 'generate' ? generators : ['spec', 'template']),
    need: need ?? (lacksClusters && (stage !== 'generate' || kinds.includes('{{')) ? 'cluster' : undefined),
  }));
  if (applications.length + problems.length === 0 && lacksClusters) {
    const message =
      'generates no Applications: no cluster Secret is among the files (pass them with --config)';
    problems.push({ ...warningIn(set, message, generators), need: 'cluster' });
  } else if (applications.length + problems.length === 0 && !kinds.includes('"elements":[]'))
    problems.push(warningIn(set, 'generates no Applications', generators));
  return { set, applications: applications.map((object) => ({ object, origin })), problems };
}
