import type { Health } from '../../../../model/application.ts';
import type { KubeObject } from '../../../../model/object.ts';
import { describedHealth } from '../described.ts';
import { decidedBy, type Operator } from '../shapes.ts';
import { all, any, type Description, field, isFalse, isTrue, not, reaches, type Sign } from '../signs.ts';
import { health } from '../status.ts';

function until(...healthy: readonly Sign[]): (object: KubeObject) => Health {
  const description: Description = {
    suspended: [field('spec.paused', true), isTrue('Paused')],
    degraded: [field('status.failureMessage'), field('status.phase', 'Failed')],
    // Up to v1beta1 a False condition has a severity. A control plane that is still forming also has errors.
    struggling: [all(isFalse('*'), field('status.conditions.*.severity', 'Error'))],
    progressing: [isTrue('RollingOut'), isFalse('Ready'), isFalse('Available')],
    healthy,
    message: 'status.failureMessage',
  };
  return (object) =>
    object.metadata.annotations?.['cluster.x-k8s.io/paused'] === undefined
      ? describedHealth(description, object)
      : health('Suspended', 'It has the annotation cluster.x-k8s.io/paused');
}

const READY = any(isTrue('Ready'), isTrue('Available'));
const RUNNING = field('status.phase', 'Running');
const ALL_READY = reaches('status.readyReplicas', 'spec.replicas');
const ALL_UPDATED = any(
  reaches('status.upToDateReplicas', 'spec.replicas'),
  reaches('status.updatedReplicas', 'spec.replicas'),
);

export const clusterApi: Operator = {
  name: 'Cluster API',
  groups: {
    'cluster.x-k8s.io': {
      Cluster: until(field('status.phase', 'Provisioned'), READY),
      Machine: until(RUNNING),
      // The phase Scaling (not ScalingUp or ScalingDown) means that an external autoscaler is resizing the pool.
      MachinePool: until(field('status.phase', 'Running', 'Scaling')),
      MachineSet: until(ALL_READY),
      MachineDeployment: until(RUNNING, ALL_UPDATED, ALL_READY),
      // Machines that are still starting count as not healthy.
      MachineHealthCheck: {
        degraded: [isFalse('RemediationAllowed')],
        struggling: [not(reaches('status.currentHealthy', 'status.expectedMachines'))],
        healthy: [field('status')],
      },
    },
    'addons.cluster.x-k8s.io': { ClusterResourceSet: decidedBy('ResourcesApplied') },
    'controlplane.cluster.x-k8s.io': {
      KubeadmControlPlane: until(READY, ALL_UPDATED),
      AWSManagedControlPlane: until(field('status.ready', true), not(isTrue('EKSControlPlaneUpdating'))),
    },
  },
};
