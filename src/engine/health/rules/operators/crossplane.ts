import { fieldAt } from '../../../../formats/fields.ts';
import type { Health } from '../../../../model/application.ts';
import type { KubeObject } from '../../../../model/object.ts';
import { describedHealth } from '../described.ts';
import { awaits, type Operator } from '../shapes.ts';
import { any, type Description, isFalse, isTrue } from '../signs.ts';
import { conditionOf } from '../status.ts';

/** Synced is whether the provider could act on the spec, and Ready whether the result can be used. */
const MANAGED: Description = {
  suspended: [isFalse('Synced', 'ReconcilePaused')],
  degraded: [isFalse('Synced'), isFalse('LastAsyncOperation')],
  healthy: [isTrue('Ready')],
};

/** Waits only for managed resources. A provider's group also has configuration kinds, which get no conditions. */
function managedHealth(object: KubeObject): Health | undefined {
  const isManaged = fieldAt(object, 'spec', 'forProvider') ?? conditionOf(object, 'Synced');
  return isManaged === undefined ? undefined : describedHealth(MANAGED, object);
}

const PROVIDED = {
  '*': managedHealth,
  'ProviderConfig ClusterProviderConfig ProviderConfigUsage': { healthy: [] },
};

export const crossplane: Operator = {
  name: 'Crossplane',
  groups: {
    '*.crossplane.io': PROVIDED,
    '*.upbound.io': PROVIDED,
    'apiextensions.crossplane.io': {
      CompositeResourceDefinition: awaits('Established'),
      'Composition CompositionRevision EnvironmentConfig': { healthy: [] },
    },
    'pkg.crossplane.io': {
      'Provider Configuration Function': {
        struggling: [isFalse('Installed'), isFalse('Healthy')],
        healthy: [isTrue('Installed'), isTrue('Healthy')],
      },
      'ProviderRevision ConfigurationRevision FunctionRevision': {
        healthy: [any(isTrue('Healthy'), isTrue('RevisionHealthy'))],
      },
      'ControllerConfig DeploymentRuntimeConfig ImageConfig': { healthy: [] },
    },
    'stacks.crossplane.io': {
      ClusterStackInstall: {
        ...awaits('Ready'),
        degraded: [isFalse('Synced')],
        conditions: 'status.conditionedStatus.conditions',
      },
    },
  },
};
