import { digestOf } from '../../formats/digest.ts';
import { skipsReconciling } from './rules/app-events.ts';
import type { Problem } from '../../state/conditions.ts';
import { stagesOf } from '../finalize/rules/stages.ts';
import { infoOf, isRunning } from '../../state/operation.ts';
import { invalidityOf } from './rules/spec.ts';
import type { Application } from '../../model/application.ts';
import { hideUrlCredentials } from '../../messages/errors.ts';
import { Annotation, OperationInfo, projectNameOf } from '../../model/names.ts';
import type { NamespacedName } from '../../model/object.ts';
import { hasOperation, revisionsOf, sourcesOf, statusMatchesSpec } from '../../model/target.ts';
import type { Wake } from '../../model/wake.ts';
import type { StepContext } from '../context.ts';
import { listAppSecrets, removeSecrets } from '../../state/app-secrets.ts';
import { appRefOf, findApp, rememberApp } from '../../state/applications.ts';
import { removePlans } from '../../state/plan-secrets.ts';
import { hasSameInputs, recordOf } from '../../state/app-record.ts';
import { progressOf } from '../../state/progress.ts';
import { migrateApplication } from '../migration/application.ts';
import { usableRevisions } from '../repository/rules/pushed.ts';
import { type AppHandle, fingerprintOf } from '../handles.ts';

/**
 * Names for Temporal's search attributes and for tracking slow servers. They come from the spec, unresolved.
 */
export interface Whereabouts {
  readonly project: string;
  readonly destination: string;
  readonly repositories: string;
}

export interface FoundApplication extends Whereabouts {
  readonly kind: 'found';
  readonly app: AppHandle;
  readonly hasOperation: boolean;
  /** Why the running operation was started, if it records a reason. */
  readonly operationReason?: string;
  readonly deleting: boolean;
  /** The value of the refresh annotation. */
  readonly refresh?: string;
  /** The revisions of the last comparison, if they can be reused for the current spec. */
  readonly revisions?: readonly string[];
  /** The revisions that came with the wake, if they can stand for the repository's answer. */
  readonly pushed?: readonly string[];
  /** A digest of the spec. */
  readonly spec: string;
  readonly invalid?: Problem;
}

export function whereaboutsOf({ spec }: Application): Whereabouts {
  const repositories = new Set(sourcesOf(spec).map((source) => source.repoURL));
  return {
    project: projectNameOf(spec),
    destination: hideUrlCredentials(spec.destination.name || (spec.destination.server ?? '')),
    repositories: hideUrlCredentials([...repositories].join(' ')),
  };
}

/** The refresh annotation, truncated because it is arbitrary user text that enters Temporal's history. */
export function refreshAskedOf({ metadata }: Application): string | undefined {
  return metadata.annotations?.[Annotation.refresh]?.slice(0, 24);
}

function handleOf(context: StepContext, app: Application): AppHandle {
  return { ...appRefOf(app), version: rememberApp(context, app), fingerprint: fingerprintOf(app) };
}

/**
 * Returns the revisions of the last comparison if they can be reused without querying the repository. They
 * cannot if a sync has since deployed other inputs: a self-heal to the older commit would undo that sync.
 */
function reusableRevisions(app: Application): readonly string[] | undefined {
  const { sync, operationState } = app.status ?? {};
  const revisions = revisionsOf(sync);
  if (revisions.length === 0 || sync?.status === 'Unknown' || !statusMatchesSpec(app)) return undefined;
  if (!operationState || revisionsOf(operationState.syncResult).join() === revisions.join()) return revisions;
  const { attempted, compared } = recordOf(app);
  return attempted?.id === progressOf(app).id && hasSameInputs(attempted, compared) ? revisions : undefined;
}

async function removeLeftovers(context: StepContext, target: NamespacedName): Promise<void> {
  if (target.namespace === context.namespace) return;
  const secrets = await listAppSecrets(context, target);
  if (secrets.length > 0 && (await findApp(context, target)) === undefined)
    await removeSecrets(context, secrets);
}

export async function readApplication(
  context: StepContext,
  { checkPlans, pushed, ...target }: NamespacedName & Pick<Wake, 'checkPlans' | 'pushed'>,
): Promise<FoundApplication | { readonly kind: 'none'; readonly reason: string }> {
  const stored = await findApp(context, target);
  if (stored === undefined) {
    await removeLeftovers(context, target);
    return { kind: 'none', reason: 'the Application is gone' };
  }
  if (skipsReconciling(stored))
    return { kind: 'none', reason: `skipped, because of the annotation ${Annotation.skipReconcile}` };
  const app = await migrateApplication(context, stored);
  if (checkPlans && !hasOperation(app)) await removePlans(context, appRefOf(app));
  const state = app.status?.operationState;
  const { deletionTimestamp } = app.metadata;
  if (
    deletionTimestamp !== undefined &&
    stagesOf(app).length === 0 &&
    !hasOperation(app) &&
    refreshAskedOf(app) === undefined
  )
    return {
      kind: 'none',
      reason: 'the Application is being deleted, and has no finalizer that Tiphys handles',
    };
  const revisions = reusableRevisions(app);
  return {
    kind: 'found',
    app: handleOf(context, app),
    ...whereaboutsOf(app),
    hasOperation: hasOperation(app),
    operationReason: isRunning(state) ? infoOf(state?.operation, OperationInfo.reason) : undefined,
    deleting: deletionTimestamp !== undefined,
    refresh: refreshAskedOf(app),
    revisions,
    pushed: revisions && usableRevisions(app, pushed, Date.now()),
    spec: digestOf(app.spec),
    invalid: invalidityOf(app),
  };
}
