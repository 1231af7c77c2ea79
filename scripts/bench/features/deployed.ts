import { timestamp } from '../../../src/formats/duration.ts';
import type { ApplicationSpec } from '../../../src/model/application.ts';
import type { KubeObject } from '../../../src/model/object.ts';

const HOUR_MS = 3_600_000;

/** The status of an app that has had ten syncs, the last of these objects at `revision`. */
export function deployedStatus(
  { source, destination }: Pick<ApplicationSpec, 'source' | 'destination'>,
  objects: readonly KubeObject[],
  revision: string,
): { readonly sync: object; readonly [field: string]: unknown } {
  // A rollout would take a sync that ended after its release began, and went further, for a manual one.
  const syncedAt = timestamp(Date.now() - HOUR_MS);
  const keys = objects.map(({ kind, metadata: { name } }) => ({
    version: 'v1',
    kind,
    name,
    namespace: destination.namespace,
  }));
  const history = Array.from({ length: 10 }, (_, id) => {
    const deployedAt = timestamp(Date.now() - (10 - id) * HOUR_MS);
    return {
      id,
      revision,
      source,
      deployedAt,
      deployStartedAt: deployedAt,
      initiatedBy: { automated: true },
    };
  });
  const results = keys.map((key) => ({
    ...key,
    group: '',
    status: 'Synced',
    syncPhase: 'Sync',
    message: 'configured',
  }));
  return {
    sync: { status: 'Synced', revision, comparedTo: { source, destination } },
    health: { status: 'Healthy', lastTransitionTime: syncedAt },
    reconciledAt: syncedAt,
    resources: keys.map((key) => ({ ...key, status: 'Synced' })),
    history,
    operationState: {
      operation: { sync: { revision }, initiatedBy: { automated: true } },
      phase: 'Succeeded',
      startedAt: syncedAt,
      finishedAt: syncedAt,
      syncResult: { revision, source, resources: results },
    },
  };
}
