import type { Health } from '../../../../model/application.ts';
import type { KubeObject } from '../../../../model/object.ts';
import { describedHealth } from '../described.ts';
import { NO_HEALTH, type Operator, phases } from '../shapes.ts';
import { type Description, field, isTrue, reaches } from '../signs.ts';
import { health } from '../status.ts';

const CLUSTER: Description = {
  suspended: [
    isTrue('cnpg.io/hibernation'),
    field('status.phase', 'Waiting for user action', 'Cluster upgrade delayed'),
  ],
  degraded: [
    field('status.phase', 'Failing over', 'Invalid cluster definition', /^Cluster is unrecoverable/),
  ],
  // The cluster may need a plugin, an image catalog or a Secret that has not been created yet.
  struggling: [
    field('status.phase', 'Unable to create required cluster objects', /^Cluster (cannot|has incomplete)/),
  ],
  healthy: [field('status.phase', 'Cluster in healthy state')],
  message: 'status.phaseReason',
};

function clusterHealth(cluster: KubeObject): Health {
  return cluster.metadata.annotations?.['cnpg.io/reconciliationLoop'] === 'disabled'
    ? health('Suspended', 'Its reconciliation is disabled')
    : describedHealth(CLUSTER, cluster);
}

export const cloudnativePg: Operator = {
  name: 'CloudNativePG',
  groups: {
    'postgresql.cnpg.io': {
      Cluster: clusterHealth,
      Backup: phases('status.phase', {
        healthy: ['completed'],
        degraded: ['failed', 'walArchivingFailing'],
        message: 'status.error',
      }),
      // `applied` is false while the database cluster is starting, so it is not a failure.
      'Database Publication Subscription': { healthy: [field('status.applied', true)] },
      Pooler: { healthy: [reaches('status.instances', 'spec.instances')] },
      'ScheduledBackup ImageCatalog ClusterImageCatalog': NO_HEALTH,
    },
  },
};
