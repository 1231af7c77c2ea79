import { chooseCluster } from '../decide/destination.ts';
import { isExcluded } from '../decide/exclusions.ts';
import { specProblems } from '../decide/spec.ts';
import type { Application } from '../model/application.ts';
import { messageOf } from '../model/errors.ts';
import { describeKey, type KubeObject, keyOf, keyText } from '../model/object.ts';
import type { SourceType } from '../model/source.ts';
import { hasMultipleSources, sourcesOf } from '../model/target.ts';
import { instanceName, markAsOwned } from '../model/tracking.ts';
import type { Rendering } from '../render/types.ts';
import { type Defined, errorIn, type Problem, warningIn } from './problem.ts';
import { type IsNamespaced, knownScopes } from './scopes.ts';
import type { Workspace } from './workspace.ts';

export interface Rendered {
  /** Absent if the app could not be rendered. */
  readonly manifests?: readonly KubeObject[];
  readonly sourceTypes?: readonly (SourceType | '')[];
  readonly problems: readonly Problem[];
}

export function instanceOf({ metadata }: Application, workspace: Workspace): string {
  return instanceName({ name: metadata.name, namespace: metadata.namespace ?? '' }, workspace.namespace);
}

export function scopesFor(workspace: Workspace, manifests: readonly KubeObject[]): IsNamespaced {
  return knownScopes([...workspace.cluster.objects('CustomResourceDefinition'), ...manifests]);
}

async function renderSources(workspace: Workspace, app: Application): Promise<Rendering> {
  const { renderer, settings, flags } = workspace;
  const { project, destination } = app.spec;
  const sources = sourcesOf(app.spec);
  const access = workspace.cluster.access(project);
  const revisions = await Promise.all(
    sources.map(
      async (source) => (await workspace.treeOf(source))?.commit ?? renderer.resolveRevision(source, access),
    ),
  );
  return renderer.render({
    app: {
      name: app.metadata.name,
      instance: instanceOf(app, workspace),
      project,
      destinationNamespace: destination.namespace ?? '',
    },
    sources,
    revisions,
    settings,
    access,
    kubeVersion: flags.kubeVersion,
    apiVersions: flags.apiVersions,
  });
}

function settle(
  workspace: Workspace,
  app: Application,
  manifests: readonly KubeObject[],
): { manifests: KubeObject[]; warnings: string[] } {
  const { settings } = workspace;
  const { destination } = app.spec;
  const isNamespaced = scopesFor(workspace, manifests);
  const choice = chooseCluster(destination, workspace.cluster.clusters());
  const server = choice.kind === 'found' ? choice.cluster.server : (destination.server ?? '');
  const settled = new Map<string | KubeObject, KubeObject>();
  const warnings: string[] = [];
  for (const manifest of manifests) {
    const { namespace: given, ...metadata } = manifest.metadata;
    const namespace = isNamespaced(keyOf(manifest)) === false ? '' : given || destination.namespace;
    let object: KubeObject = { ...manifest, metadata: namespace ? { ...metadata, namespace } : metadata };
    if (given && !namespace)
      object = markAsOwned(
        object,
        instanceOf(app, workspace),
        destination.namespace ?? '',
        settings.tracking,
      );
    const key = keyOf(object);
    if (settled.has(keyText(key)))
      warnings.push(`${describeKey(key)} appears more than once; the last one counts`);
    if (isExcluded(settings, key, server)) warnings.push(`${describeKey(key)} is excluded in the settings`);
    else settled.set(key.name === '' ? object : keyText(key), object);
  }
  return { manifests: [...settled.values()], warnings };
}

/** What the controller would apply for an app. It never throws. */
export async function renderApp(workspace: Workspace, app: Defined<Application>): Promise<Rendered> {
  const unusable = specProblems(app.object).filter(
    ({ path }) => path[0] === 'spec' && path[1] !== 'syncPolicy',
  );
  if (unusable.length > 0)
    return { problems: unusable.map(({ message, path }) => errorIn(app, message, path)) };
  const field = ['spec', hasMultipleSources(app.object.spec) ? 'sources' : 'source'];
  try {
    const rendering = await workspace.limit(() => renderSources(workspace, app.object));
    const { manifests, warnings } = settle(workspace, app.object, rendering.manifests);
    const messages = [...rendering.warnings.map(({ message }) => message), ...warnings];
    return {
      manifests,
      sourceTypes: rendering.sourceTypes,
      problems: messages.map((message) => warningIn(app, message, field)),
    };
  } catch (error) {
    return { problems: [errorIn(app, messageOf(error), field)] };
  }
}
