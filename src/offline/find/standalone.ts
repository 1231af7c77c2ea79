import { basename, join } from 'node:path';
import type { Application, ApplicationSpec } from '../../model/application.ts';
import { Annotation, ARGO_API_VERSION, DEFAULT_PROJECT, IN_CLUSTER } from '../../model/names.ts';
import type { KubeObject } from '../../model/object.ts';
import { sourcesOf } from '../../model/target.ts';
import { KUSTOMIZATION_NAMES } from '../../render/tools/context.ts';
import { type Found, readInputs } from '../files.ts';
import type { Defined, Problem } from '../problem.ts';
import type { Rendered } from '../render-app.ts';
import type { Workspace } from '../workspace.ts';
import { textOf } from './may-define-apps.ts';
import type { Builder } from './builders.ts';
import { pointsAt } from './parents.ts';

/** The output of a builder that no app deploys, as `kustomize build` or `helm template` would give it. */
export interface Build {
  readonly builder: Builder;
  readonly found: readonly Found[];
  readonly problems: readonly Problem[];
}

export function appToBuild(
  { tool, folder, repoURL, path, valueFile }: Builder,
  namespace: string,
): Defined<Application> {
  const names = tool === 'Helm' ? ['Chart.yaml'] : KUSTOMIZATION_NAMES;
  const file = names.find((name) => textOf(join(folder.path, name)) !== '') ?? '';
  const name = basename(path)
    .toLowerCase()
    .replaceAll(/[^a-z0-9]+/g, '-')
    .slice(0, 40)
    .replaceAll(/^-|-$/g, '');
  return {
    object: {
      apiVersion: ARGO_API_VERSION,
      kind: 'Application',
      metadata: { name: name || 'apps', namespace },
      spec: {
        project: DEFAULT_PROJECT,
        source: { repoURL, path, ...(valueFile && { helm: { valueFiles: [valueFile] } }) },
        destination: { name: IN_CLUSTER.name, namespace },
      },
    },
    origin: { locate: () => `${join(folder.shown, file)}:1` },
  };
}

/** Removes the tracking metadata that rendering added, since no app owns these objects. */
function unmarked(object: KubeObject, { settings: { tracking } }: Workspace): KubeObject {
  const without = (
    map: Record<string, string> = {},
    ...keys: string[]
  ): Record<string, string> | undefined => {
    const rest = Object.entries(map).filter(([key]) => !keys.includes(key));
    return rest.length === 0 ? undefined : Object.fromEntries(rest);
  };
  const { annotations, labels } = object.metadata;
  const metadata = {
    ...object.metadata,
    annotations: without(annotations, Annotation.trackingId, Annotation.installationId),
    labels: tracking.method === 'annotation' ? labels : without(labels, tracking.labelKey),
  };
  return {
    ...object,
    metadata: Object.fromEntries(
      Object.entries(metadata).filter(([, value]) => value !== undefined),
    ) as typeof metadata,
  };
}

/** Downgrades an error to "needs values": the chart may really be installed with other values than its own. */
export function asGuess(problem: Problem, mayLackValues = false): Problem {
  return mayLackValues && problem.severity === 'error'
    ? { ...problem, need: problem.need ?? 'values' }
    : problem;
}

export function buildOf(
  workspace: Workspace,
  builder: Builder,
  app: Defined<Application>,
  rendered: Rendered,
): Build {
  const { manifests, originOf = () => app.origin } = rendered;
  if (manifests !== undefined) {
    const found = manifests.map((object) => ({
      value: unmarked(object, workspace),
      origin: originOf(object),
    }));
    return { builder, found, problems: [] };
  }
  const lacks = rendered.problems.some(({ need }) => need !== undefined);
  if (lacks && builder.unaltered.length > 0)
    return { builder, found: unalteredObjects(workspace, builder), problems: [] };
  const own = `Application ${app.object.metadata.name}: `;
  const problems = rendered.problems.map((problem) =>
    problem.where === ''
      ? problem
      : { ...problem, name: builder.folder.shown, message: problem.message.slice(own.length) },
  );
  return {
    builder,
    found: [],
    problems: problems.map((problem) => asGuess(problem, builder.tool === 'Helm')),
  };
}

export function unalteredObjects({ files }: Workspace, { unaltered }: Builder): Found[] {
  return unaltered.flatMap((path) => {
    const met = files.scan.found.filter(({ metIn }) => metIn === path);
    return met.length > 0 ? met : readInputs([{ path, shown: path }]).found;
  });
}

function specsIn({ found }: Build): ApplicationSpec[] {
  return found.flatMap(({ value }) => {
    const spec = Object(value['spec']) as ApplicationSpec & { template?: { spec?: ApplicationSpec } };
    return value['kind'] === 'Application'
      ? [spec]
      : value['kind'] === 'ApplicationSet'
        ? [Object(spec.template?.spec)]
        : [];
  });
}

/**
 * The build to process first: one that no app from another build deploys. Such an app would render it with its
 * own options.
 */
export function outermost(builds: readonly Build[]): Build | undefined {
  const isPointedAt = (build: Build): boolean =>
    builds.some(
      (other) =>
        other.builder.folder !== build.builder.folder &&
        specsIn(other).some((spec) =>
          [sourcesOf(spec)]
            .flat()
            .some((source) => typeof source?.path === 'string' && pointsAt(source, build.builder)),
        ),
    );
  return builds.find((build) => !isPointedAt(build)) ?? builds[0];
}
