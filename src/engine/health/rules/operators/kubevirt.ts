import { type Operator, phases } from '../shapes.ts';
import { any, field, isFalse, isTrue } from '../signs.ts';

export const kubevirt: Operator = {
  name: 'KubeVirt',
  groups: {
    'kubevirt.io': {
      VirtualMachine: {
        suspended: [isTrue('Paused'), field('status.printableStatus', 'Stopped', 'Paused')],
        degraded: [isTrue('Failure'), field('status.printableStatus', /^Err|Error$|BackOff$/)],
        healthy: [any(isTrue('Ready'), field('status.ready', true))],
      },
      VirtualMachineInstance: {
        suspended: [isTrue('Paused')],
        degraded: [field('status.phase', 'Failed')],
        healthy: [any(isTrue('Ready'), field('status.phase', 'Succeeded'))],
      },
      KubeVirt: phases('status.phase', { healthy: ['Deployed'] }),
    },
    'cdi.kubevirt.io': {
      // WaitForFirstConsumer and PendingPopulation wait for a virtual machine, which may be in a later wave.
      DataVolume: {
        ...phases('status.phase', {
          healthy: ['Succeeded', 'WaitForFirstConsumer', 'PendingPopulation'],
          suspended: ['Paused'],
        }),
        degraded: [field('status.phase', 'Failed'), isFalse('Running', 'Error')],
      },
    },
  },
};
