import { digestOf } from '../../../formats/digest.ts';
import type { Application } from '../../../model/application.ts';
import { keyText } from '../../../model/object.ts';
import { revisionsOf } from '../../../model/target.ts';
import { recordOf } from '../../../state/app-record.ts';
import type { AppRecord } from '../../../state/record-schema.ts';
import { ConditionType } from '../../../state/conditions.ts';
import { isUnfinished, skipsReconciling, steeringOf } from './app-events.ts';
import { dependenciesOf } from './dependencies.ts';

/**
 * A fingerprint cannot cover everything (the version of Helm, for example), so it expires after this time.
 */
export const SETTLED_FOR_MS = 24 * 3_600_000;

/**
 * Conditions that depend only on the app's source and the settings. Others may depend on the time or on
 * another app.
 */
const STEADY_CONDITIONS: readonly string[] = [
  ConditionType.unsupported,
  ConditionType.manifest,
  ConditionType.excludedResource,
  ConditionType.repeatedResource,
  ConditionType.orphanedResources,
];

export type Settled = NonNullable<AppRecord['settled']>;

/** Whether the app is Synced and has nothing pending that a refresh could act on. */
export function isAtRest(app: Application): boolean {
  const { sync, conditions = [] } = app.status ?? {};
  return (
    sync?.status === 'Synced' &&
    app.metadata.deletionTimestamp === undefined &&
    !isUnfinished(app) &&
    !skipsReconciling(app) &&
    dependenciesOf(app).length === 0 &&
    conditions.every(({ type }) => STEADY_CONDITIONS.includes(type))
  );
}

/** The fingerprint from the last refresh, if the app is still at rest at the revisions that were compared. */
export function settledOf(app: Application): Settled | undefined {
  const { settled, compared } = recordOf(app);
  const isSame = compared?.exact && compared.revisions.join() === revisionsOf(app.status?.sync).join();
  return settled && isSame && isAtRest(app) ? settled : undefined;
}

/** Digests the parts of the Application that a refresh reads or writes, except its revisions. */
export function ownPartOf(app: Application): string {
  const { metadata, spec, status } = app;
  const resources = status?.resources?.map((entry) => [keyText(entry), entry.status, entry.health?.status]);
  const operation = [status?.operationState?.phase, status?.operationState?.finishedAt];
  return digestOf([
    spec,
    steeringOf(app),
    metadata.finalizers ?? [],
    status?.health?.status,
    resources ?? [],
    operation,
  ]);
}
