import { attachmentHealth } from '../attachment.ts';
import type { Operator } from '../shapes.ts';
import { health } from '../status.ts';

export const airlock: Operator = {
  name: 'Airlock Microgateway',
  groups: {
    'microgateway.airlock.com': {
      // Only the policy kinds always get a status.
      '*': (object) =>
        object.kind.endsWith('Policy')
          ? (attachmentHealth(object) ?? health('Progressing', 'Waiting for a gateway to accept it'))
          : undefined,
    },
  },
};
