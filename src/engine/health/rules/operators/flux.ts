import { listAt, textAt } from '../../../../formats/fields.ts';
import type { Health } from '../../../../model/application.ts';
import type { KubeObject } from '../../../../model/object.ts';
import { describedHealth } from '../described.ts';
import { NO_HEALTH, type Operator } from '../shapes.ts';
import { type Description, field, isFalse, isTrue } from '../signs.ts';
import { conditionOf, health } from '../status.ts';

/** After a failure Flux tries again with Reconciling still True, so Ready's reason tells the two apart. */
const RECONCILED: Description = {
  suspended: [field('spec.suspend', true)],
  busy: [isFalse('Ready', 'Progressing', 'DependencyNotReady')],
  degraded: [isTrue('Stalled'), isFalse('Ready')],
  progressing: [isTrue('Reconciling')],
  healthy: [isTrue('Ready')],
};

/** Nothing reconciles an OCI repository: it only holds an address. */
function helmRepositoryHealth(repository: KubeObject): Health {
  return textAt(repository, 'spec', 'type') === 'oci' && conditionOf(repository, 'Ready') === undefined
    ? health('Healthy')
    : reconciledHealth(repository);
}

/** `status.observedGeneration` is not updated while a new spec fails, so prefer that of the Ready condition. */
function reconciledHealth(object: KubeObject): Health {
  const observedGeneration = conditionOf(object, 'Ready')?.observedGeneration;
  const status = observedGeneration
    ? { conditions: listAt(object, 'status', 'conditions'), observedGeneration }
    : object['status'];
  return describedHealth(RECONCILED, { ...object, status });
}

export const flux: Operator = {
  name: 'Flux',
  groups: {
    'source.toolkit.fluxcd.io': {
      'GitRepository OCIRepository Bucket HelmChart': reconciledHealth,
      HelmRepository: helmRepositoryHealth,
    },
    'kustomize.toolkit.fluxcd.io': { Kustomization: reconciledHealth },
    'helm.toolkit.fluxcd.io': { HelmRelease: reconciledHealth },
    'image.toolkit.fluxcd.io': { 'ImageRepository ImagePolicy ImageUpdateAutomation': reconciledHealth },
    'notification.toolkit.fluxcd.io': { Receiver: reconciledHealth, 'Alert Provider': NO_HEALTH },
    'fluxcd.controlplane.io': { 'FluxInstance ResourceSet ResourceSetInputProvider': reconciledHealth },
  },
};
