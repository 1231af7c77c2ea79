import { ConditionType, type Problem } from '../../decide/conditions.ts';
import { entryOf, type Finding, healthOf, summaryOf, syncStatusOf } from '../../decide/findings.ts';
import { isHook } from '../../decide/hooks.ts';
import { inventoryProblem } from '../../decide/inventory.ts';
import { specProblems } from '../../decide/spec.ts';
import { namespaceMetadataChanged } from '../../decide/start-operation.ts';
import type { Assessment } from '../../decide/status.ts';
import { type Application, applicationSpecSchema } from '../../model/application.ts';
import type { ClusterInfo } from '../../model/cluster.ts';
import { unknownFields } from '../../model/field-problems.ts';
import { type KubeObject, versionedKeyOf } from '../../model/object.ts';
import { sourcesOf } from '../../model/target.ts';
import type { StepContext } from '../dependencies.ts';
import { openSite, type Policy, readPolicy, type Site } from '../policy.ts';
import { orProblem, problem } from '../problems.ts';
import { renderingOf } from '../render.ts';
import { TARGET_STATE_FAILED } from '../revision.ts';
import { settle, type Settled } from '../settle.ts';
import { type Doubts, survey } from './survey.ts';

export const LIVE_STATE_FAILED = 'Failed to load live state';

export interface Assessed extends Assessment {
  readonly findings: readonly Finding[];
  readonly manifests: readonly KubeObject[];
}

/** Settles manifests for a cluster, and refuses more than a status can list. */
export async function settleWithinLimits(
  context: StepContext,
  site: Site,
  rendered: readonly KubeObject[],
  namespace: string,
): Promise<Settled> {
  const settled = await orProblem(context, ConditionType.comparison, TARGET_STATE_FAILED, () =>
    settle(site, rendered, namespace),
  );
  const wanted = settled.manifests.map((object) => ({
    ...entryOf(versionedKeyOf(object)),
    hook: isHook(object),
  }));
  // What the app has stays listed until it is pruned.
  const tooMany =
    inventoryProblem(wanted, 'split the app') ??
    inventoryProblem(
      [...(site.app.status?.resources ?? []), ...wanted],
      'those that it has count too, so replace them in smaller steps',
    );
  if (tooMany !== undefined) throw problem(ConditionType.comparison, tooMany);
  return settled;
}

function unsupportedOf(app: Application, { project, settings }: Policy): Problem[] {
  const messages = [
    ...unknownFields(applicationSpecSchema, app.spec, ['spec']).map(
      ({ message }) => `${message}: it has no effect`,
    ),
    ...settings.unsupported.map(({ key, reason }) => `argocd-cm: ${key} has no effect: ${reason}`),
    ...(project.spec.orphanedResources?.warn
      ? [`project ${project.metadata.name}: orphanedResources has no effect: orphans are not looked for`]
      : []),
  ];
  return [...specProblems(app), ...messages.map((message) => ({ type: ConditionType.unsupported, message }))];
}

/** Compares an app's sources at these revisions with its cluster. It writes nothing. */
export async function assess(
  context: StepContext,
  app: Application,
  { cluster, revisions, doubts }: { cluster: ClusterInfo; revisions: readonly string[]; doubts: Doubts },
): Promise<Assessed> {
  const { destination } = app.spec;
  const rendering = await renderingOf(
    context,
    { app, destination, sources: sourcesOf(app.spec) },
    { cluster, revisions },
  );
  const [site, policy] = await Promise.all([
    openSite(context, app, cluster),
    readPolicy(context, app, 'recent'),
  ]);
  const { manifests, warnings } = await settleWithinLimits(
    context,
    site,
    rendering.manifests,
    destination.namespace ?? '',
  );
  const findings = await orProblem(context, ConditionType.comparison, LIVE_STATE_FAILED, () =>
    survey(context, site, policy.project, manifests, doubts),
  );
  return {
    findings,
    manifests,
    revisions,
    sync: namespaceMetadataChanged(app) ? 'OutOfSync' : syncStatusOf(findings),
    health: healthOf(findings),
    resources: findings.map((finding) => finding.resource),
    problems: [
      ...unsupportedOf(app, policy),
      ...rendering.warnings,
      ...warnings,
      ...findings.flatMap((finding) => finding.problems ?? []),
    ],
    sourceTypes: rendering.sourceTypes,
    summary: summaryOf(findings),
  };
}
