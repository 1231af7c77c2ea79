import { basename } from 'node:path';
import { chooseCluster } from '../engine/destination/rules/choose-cluster.ts';
import { type Placed, placeManifests } from '../engine/source/rules/placement.ts';
import { specProblems } from '../engine/refresh/rules/spec.ts';
import type { Application } from '../model/application.ts';
import { messageOf } from '../messages/errors.ts';
import { needOf } from '../messages/needs.ts';
import type { KubeObject } from '../model/object.ts';
import type { Source, SourceType } from '../model/source.ts';
import { hasMultipleSources, sourcesOf } from '../model/target.ts';
import type { Rendering } from '../render/types.ts';
import { originsOf, placeNamedIn } from './origins.ts';
import { type Defined, errorIn, type Origin, type Problem, warningIn } from './problem.ts';
import { filesOf, type Reads } from './checkout/reads.ts';
import { instanceOf, requestFor } from './request.ts';
import { type IsNamespaced, knownScopes } from './scopes.ts';
import { sourceNote } from './checkout/source-notes.ts';
import { unavailableInput } from './checkout/unavailable.ts';
import type { Workspace } from './workspace.ts';

export interface Rendered {
  /** Absent if the app could not be rendered. */
  readonly manifests?: readonly KubeObject[];
  readonly sourceTypes?: readonly (SourceType | '')[];
  readonly reproducible?: boolean;
  /** Locates one of `manifests` in the source files. */
  readonly originOf?: (manifest: KubeObject) => Origin;
  readonly problems: readonly Problem[];
}

/** The destination cluster's URL, or its name if the files do not give the URL. */
export function serverOf({ spec: { destination } }: Application, workspace: Workspace): string {
  const choice = chooseCluster(destination, workspace.cluster.clusters());
  return choice.kind === 'found' ? choice.cluster.server : destination.server || (destination.name ?? '');
}

export function scopesFor(workspace: Workspace, manifests: readonly KubeObject[]): IsNamespaced {
  return knownScopes([...workspace.cluster.objects('CustomResourceDefinition'), ...manifests]);
}

async function renderSources(
  workspace: Workspace,
  app: Application,
  outputs: Map<Source, string>,
): Promise<Rendering> {
  const { renderer } = workspace;
  const sources = sourcesOf(app.spec);
  const access = workspace.cluster.access(app.spec.project);
  const revisions = await Promise.all(
    sources.map(
      async (source) => (await workspace.treeOf(source))?.commit ?? renderer.resolveRevision(source, access),
    ),
  );
  return renderer.render({
    ...requestFor(workspace, app, revisions),
    onHelmOutput(output, { repoURL, path, chart }) {
      const source = sources.find((each) => each.repoURL === repoURL && each.path === path);
      if (source !== undefined && !chart) outputs.set(source, (outputs.get(source) ?? '') + output);
    },
  });
}

function place(workspace: Workspace, app: Application, manifests: readonly KubeObject[]): Placed {
  return placeManifests(manifests, {
    settings: workspace.settings,
    instance: instanceOf(app, workspace),
    server: serverOf(app, workspace),
    namespace: app.spec.destination.namespace ?? '',
    isNamespaced: scopesFor(workspace, manifests),
  });
}

/** Turns a rendering error into a problem. An unreadable file is reported once, however many apps fail on it. */
function failureOf(
  workspace: Workspace,
  blame: (message: string) => Problem,
  error: unknown,
  reads: readonly Reads[],
): Problem {
  const unavailable = needOf(error) === undefined ? unavailableInput(reads) : undefined;
  if (unavailable !== undefined) return { ...blame(unavailable), need: 'checkout' };
  const problem = blame(messageOf(error));
  const { broken } = workspace.files.scan;
  const files =
    broken.size === 0 ? [] : filesOf(reads).filter(({ path }) => problem.message.includes(basename(path)));
  const known = files.map(({ path }) => broken.get(path)).find(Boolean);
  const need = needOf(error) === 'settings' && workspace.knowsBuildOptions ? undefined : needOf(error);
  return known ?? { ...problem, need, cause: need ? undefined : placeNamedIn(messageOf(error), reads) };
}

/**
 * Renders the manifests that the controller would apply for an app. It never throws. With `reads`, problems can
 * name the files that caused them.
 */
export async function renderApp(
  workspace: Workspace,
  app: Defined<Application>,
  reads: readonly Reads[] = [],
): Promise<Rendered> {
  const unusable = specProblems(app.object).filter(
    ({ path }) => path[0] === 'spec' && path[1] !== 'syncPolicy',
  );
  if (unusable.length > 0)
    return { problems: unusable.map(({ message, path }) => errorIn(app, message, path)) };
  const field = ['spec', hasMultipleSources(app.object.spec) ? 'sources' : 'source'];
  const warning = (message: string | undefined): Problem[] =>
    message === undefined ? [] : [warningIn(app, message, field)];
  const problems: Problem[] = [];
  const outputs = new Map<Source, string>();
  try {
    const rendering = await workspace.limit(async () => {
      for (const source of sourcesOf(app.object.spec))
        problems.push(
          ...warning(await sourceNote(workspace, source)).map((note) => ({ ...note, isNote: true })),
        );
      return renderSources(workspace, app.object, outputs);
    });
    const { manifests, warnings, faults } = place(workspace, app.object, rendering.manifests);
    problems.push(
      ...[...rendering.warnings, ...warnings].flatMap(({ message }) => warning(message)),
      ...faults.flatMap(warning).map((problem) => ({ ...problem, failsValidation: true })),
    );
    const originOf = originsOf(reads, outputs, app.origin);
    const { sourceTypes, reproducible } = rendering;
    return { manifests, sourceTypes, reproducible, originOf, problems };
  } catch (error) {
    return {
      problems: [...problems, failureOf(workspace, (message) => errorIn(app, message, field), error, reads)],
    };
  }
}
