import { decidedBy, type Operator } from '../shapes.ts';
import { type Description, field, isFalse, isTrue } from '../signs.ts';

/** The Orphan condition means that a referenced object is missing. It may still be created. */
const synchronized = (type: string): Description => ({
  degraded: [isTrue('Invalid'), isTrue('Failed')],
  struggling: [isTrue('Orphan')],
  progressing: [isTrue('Waiting')],
  healthy: [isTrue(type)],
});

export const threeScale: Operator = {
  name: '3scale',
  groups: {
    'apps.3scale.net': {
      APIManager: {
        degraded: [isFalse('Preflights'), isFalse('Available', 'MissingWatchedSecrets')],
        healthy: [isTrue('Available')],
      },
    },
    'capabilities.3scale.net': {
      'Backend Product': synchronized('Synced'),
      'ActiveDoc ApplicationAuth CustomPolicyDefinition DeveloperAccount OpenAPI ProxyConfigPromote':
        synchronized('Ready'),
      DeveloperUser: {
        ...synchronized('Ready'),
        suspended: [field('status.developerUserState', 'suspended')],
      },
      // These have no condition for a failure.
      Application: { ...decidedBy('Ready'), suspended: [field('status.state', 'suspended')] },
      Tenant: decidedBy('Ready'),
    },
  },
};
