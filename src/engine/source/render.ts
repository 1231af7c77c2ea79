import { digestOf } from '../../formats/digest.ts';
import type { ClusterInfo } from '../../model/cluster.ts';
import { failureOf, StepFailure } from '../../model/failure.ts';
import { Annotation } from '../../model/names.ts';
import { isSameTarget, recordedTarget, recordOf } from '../../state/app-record.ts';
import type { Settings } from '../../model/settings.ts';
import { mayBeBranchOrRange } from '../../formats/revisions.ts';
import type { InputsIdentity, RenderRequest } from '../../render/types.ts';
import { renderingId } from '../../state/renderings.ts';
import { ConditionType } from '../../state/conditions.ts';
import type { StepContext } from '../context.ts';
import { final, orFinal } from '../failures.ts';
import { type DeploySpec, deploySpecOf, type Handle } from '../handles.ts';
import { openDestination } from '../destination/open.ts';
import { repositoryRefusal } from '../project/policy.ts';
import { permittedAccess, resolveRevision, TARGET_STATE_FAILED } from './revision.ts';
import { renderedByPlugin } from './discovered-plugins.ts';
import { sharedRendering, type SharedRendering } from './shared-rendering.ts';
import { verifySignatures } from './signatures.ts';
import { identifyInputs, withInputs } from './inputs.ts';

export interface RenderingChoice {
  readonly cluster: ClusterInfo;
  readonly revisions: readonly string[];
  /** True for a hard refresh, which replaces the rendering for all workers. */
  readonly anew?: boolean;
  /** The rendering's `id` from the previous step. With it, this step need not check the Secret for a newer one. */
  readonly rendering?: string;
}

/** Only these settings affect a rendering. A change to any other must not give a chart new passwords. */
function renderSettings(settings: Settings): unknown {
  const { tracking, enabledTools, helmValueFileSchemes, kustomizeBuildOptions, kustomizeVersions } = settings;
  const { method, labelKey, installationId } = tracking;
  return [
    method,
    labelKey,
    installationId,
    settings.inherited.skipSubmodules,
    enabledTools,
    helmValueFileSchemes,
    kustomizeBuildOptions,
    kustomizeVersions,
    ...(settings.inherited.helm4 ? ['Helm 4'] : []),
  ];
}

/**
 * Returns the rendering that all workers share for these revisions. The project's rules are checked on every
 * call.
 */
export async function renderingOf(
  context: StepContext,
  spec: DeploySpec,
  { cluster, revisions, anew, rendering: known }: RenderingChoice,
): Promise<SharedRendering & { readonly inputs: InputsIdentity }> {
  const { app, sources, destination } = spec;
  const { settings, project, access } = await permittedAccess(context, app, sources);
  const dest = await openDestination(context, app, cluster);
  const refusalOf = (url: string): string | undefined => repositoryRefusal(project, access, url);
  const inputs = await identifyInputs(context, app, { sources, revisions }, destination.namespace ?? '');
  const rendering = await orFinal(context, ConditionType.comparison, TARGET_STATE_FAILED, async () => {
    const capabilities = await dest.client.capabilities();
    const request: RenderRequest = {
      app: {
        name: app.metadata.name,
        instance: dest.instance,
        project: access.project,
        destinationNamespace: destination.namespace ?? '',
      },
      sources,
      revisions,
      ...capabilities,
      settings,
      access,
      permitsRepository: (url) => refusalOf(url) === undefined,
      refetchCharts: anew,
      needsPlugin: renderedByPlugin(app, sources),
    };
    await verifySignatures(context, project, request);
    const content = inputs.exact ? inputs.digest : [sources, revisions];
    const apis = digestOf([request.kubeVersion, capabilities.apisDigest]);
    // A revision that could be a branch or a version range adds a warning to the rendering. Include it in the
    // ID, so that the warning disappears when the revision is changed.
    const ambiguous = sources
      .map(({ targetRevision }) => targetRevision)
      .filter((name) => mayBeBranchOrRange(name));
    const id = renderingId(digestOf([request.app, content, renderSettings(settings), ...ambiguous]), apis);
    return sharedRendering(context, dest, { id, inputs: inputs.digest, request, known });
  });
  const refusal = rendering.furtherRepositories.map(refusalOf).find((text) => text !== undefined);
  if (refusal !== undefined) throw final(ConditionType.comparison, `${TARGET_STATE_FAILED}: ${refusal}`);
  return { ...rendering, inputs };
}

/**
 * Returns the deployed revisions if the files under `manifest-generate-paths` have not changed since, and
 * otherwise `revisions`. A plugin or `$ARGOCD_APP_REVISION` would otherwise produce different manifests at
 * every commit.
 */
async function revisionsToRender(
  context: StepContext,
  { app, sources }: DeploySpec,
  revisions: readonly string[],
): Promise<readonly string[]> {
  const { deployed } = recordOf(app);
  if (!app.metadata.annotations?.[Annotation.manifestGeneratePaths] || deployed === undefined)
    return revisions;
  const earlier = recordedTarget({ sources, revisions: deployed.revisions }, app.spec.destination.namespace);
  const { digest, exact } = await identifyInputs(context, app, { sources, revisions });
  if (exact || !isSameTarget(earlier, deployed)) return revisions;
  return (await withInputs(context, app, deployed)).inputs === digest ? deployed.revisions : revisions;
}

export interface Rendered {
  /**
   * The revisions that were rendered: the last synced ones if nothing under `manifest-generate-paths` has
   * changed.
   */
  readonly revisions: readonly string[];
  readonly rendering: string;
  readonly resources: number;
}

export interface RenderInput extends Omit<RenderingChoice, 'revisions'> {
  readonly handle: Handle;
  /** If absent, the revisions are resolved from the repositories. */
  readonly revisions?: readonly string[];
}

/**
 * Renders an app and returns only the rendering's ID, so that the manifests stay out of Temporal's history.
 */
export async function render(
  context: StepContext,
  input: RenderInput,
): Promise<{ readonly revisions: readonly string[]; readonly rendered: Rendered }> {
  const revisions = input.revisions ?? (await resolveRevision(context, input));
  try {
    const spec = await deploySpecOf(context, input.handle);
    const exact = input.anew || 'operation' in input.handle;
    const chosen = exact ? revisions : await revisionsToRender(context, spec, revisions);
    const { manifests, id } = await renderingOf(context, spec, { ...input, revisions: chosen });
    return { revisions, rendered: { revisions: chosen, rendering: id, resources: manifests.length } };
  } catch (error) {
    const failure = failureOf(error);
    throw failure.kind === 'final' ? new StepFailure({ ...failure, revisions }) : error;
  }
}
