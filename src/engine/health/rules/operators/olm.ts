import { NO_HEALTH, type Operator, phases } from '../shapes.ts';
import { all, any, field, isTrue, not } from '../signs.ts';

export const olm: Operator = {
  name: 'Operator Lifecycle Manager',
  groups: {
    'operators.coreos.com': {
      Subscription: {
        degraded: [
          field('status.state', 'UpgradeFailed'),
          isTrue('InstallPlanFailed'),
          all(isTrue('InstallPlanMissing'), not(field('status.state', 'AtLatestKnown'))),
          isTrue('ResolutionFailed'),
          isTrue('BundleUnpackFailed'),
          isTrue('CatalogSourcesUnhealthy'),
        ],
        // While an upgrade waits for approval, the installed version keeps running.
        healthy: [
          any(
            field('status.state', 'AtLatestKnown'),
            all(isTrue('InstallPlanPending', 'RequiresApproval'), field('status.installedCSV')),
          ),
        ],
      },
      ClusterServiceVersion: phases('status.phase', { healthy: ['Succeeded'], degraded: ['Failed'] }),
      CatalogSource: phases('status.connectionState.lastObservedState', { healthy: ['READY', 'IDLE'] }),
      OperatorGroup: NO_HEALTH,
    },
  },
};
