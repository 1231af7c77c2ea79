import { ConditionType, type Problem } from '../../state/conditions.ts';
import { type Finding, healthOf, summaryOf, syncStatusOf } from './rules/findings.ts';
import { loadLocalManifests } from '../../state/local-manifests.ts';
import { isAutomated } from './rules/auto-sync.ts';
import { specProblems } from './rules/spec.ts';
import { namespaceMetadataChanged } from '../sync/rules/start-operation.ts';
import type { Assessment } from './rules/status.ts';
import { type Application, applicationSpecSchema } from '../../model/application.ts';
import { unknownFields } from '../../model/field-problems.ts';
import type { KubeObject } from '../../model/object.ts';
import { sourcesOf } from '../../model/target.ts';
import type { InputsIdentity } from '../../render/types.ts';
import type { StepContext } from '../context.ts';
import { openDestination } from '../destination/open.ts';
import { type Policy, readPolicy } from '../project/policy.ts';
import { orFinal } from '../failures.ts';
import { type RenderingChoice, renderingOf } from '../source/render.ts';
import { placeWithinLimits } from '../source/place.ts';
import { LIVE_STATE_FAILED } from '../destination/resolve.ts';
import { orphanProblems } from '../tree/orphans.ts';
import { type Recheck, survey } from './survey.ts';
import { findInherited } from '../leftovers/inherited.ts';

export interface Assessed extends Assessment {
  readonly findings: readonly Finding[];
  readonly manifests: readonly KubeObject[];
  readonly inputs: InputsIdentity;
}

function unsupportedOf(app: Application, { settings }: Policy): Problem[] {
  const messages = [
    ...unknownFields(applicationSpecSchema, app.spec, ['spec']).map(
      ({ message }) => `${message}: it has no effect`,
    ),
    ...settings.unsupported.map(({ key, reason }) => `argocd-cm: ${key} has no effect: ${reason}`),
  ];
  return [...specProblems(app), ...messages.map((message) => ({ type: ConditionType.unsupported, message }))];
}

const COMPARED_LOCALLY: Problem = {
  type: ConditionType.manifest,
  message: 'The app is compared with the local manifests of its last sync. Sync it to go back to its source.',
};

/**
 * Returns the manifests of the last `sync --local`. As in Argo CD, they replace the source until the next
 * operation. They are ignored if the app has automated sync or an owner, such as an ApplicationSet.
 */
async function localManifestsOf(
  context: StepContext,
  app: Application,
): Promise<readonly KubeObject[] | undefined> {
  if (isAutomated(app) || app.metadata.ownerReferences?.length) return undefined;
  const loading = loadLocalManifests(context, app);
  // A user of the CLI may not be allowed to read the controller's Secrets.
  return context.readOnly ? loading.catch(() => undefined) : loading;
}

/** Compares an app's sources at these revisions with its cluster. It writes nothing. */
export async function assess(
  context: StepContext,
  app: Application,
  { recheck, ...choice }: RenderingChoice & { readonly recheck: Recheck },
): Promise<Assessed> {
  const { destination } = app.spec;
  const { cluster, revisions } = choice;
  const rendering = await renderingOf(context, { app, destination, sources: sourcesOf(app.spec) }, choice);
  const [dest, policy] = await Promise.all([
    openDestination(context, app, cluster),
    readPolicy(context, app, 'recent'),
  ]);
  const local = await localManifestsOf(context, app);
  const { manifests, warnings } = await placeWithinLimits(
    context,
    dest,
    local ?? rendering.manifests,
    destination.namespace ?? '',
  );
  const findings = await orFinal(
    context,
    ConditionType.comparison,
    LIVE_STATE_FAILED,
    async () => {
      const found = await survey(context, dest, policy.project, manifests, recheck);
      return [...found, ...(await findInherited(context, dest, { ...policy, manifests }, found))];
    },
    'live state',
  );
  const resources = findings.map((finding) => finding.resource);
  const orphans = await orphanProblems(context, dest, { ...policy, ...recheck, managed: resources });
  return {
    findings,
    manifests,
    inputs: rendering.inputs,
    revisions,
    sync: namespaceMetadataChanged(app) ? 'OutOfSync' : syncStatusOf(findings),
    health: healthOf(findings),
    resources,
    problems: [
      ...unsupportedOf(app, policy),
      ...rendering.warnings,
      ...warnings,
      ...(local ? [COMPARED_LOCALLY] : []),
      ...orphans,
      ...findings.flatMap((finding) => finding.problems ?? []),
    ],
    sourceTypes: rendering.sourceTypes,
    summary: summaryOf(findings),
  };
}
