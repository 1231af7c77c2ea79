import type { Operator } from '../shapes.ts';
import { any, type Description, field, type Sign } from '../signs.ts';

/** The state is a name or a number. It is at the top of the status, or under each namespace that has a controller. */
const state = (...values: readonly (string | number)[]): Sign =>
  any(field('status.state', ...values), field('status.statuses.*.state', ...values));

const REPORTED: Description = {
  // Argo CD reports Pending as Suspended. That blocks a wave just as Progressing does.
  suspended: [state('Pending', 0)],
  degraded: [state('Rejected', 2, 'Warning', 3)],
  healthy: [state('Accepted', 1)],
  message: 'status.statuses.*.reason',
};

export const gloo: Operator = {
  name: 'Gloo Edge',
  groups: {
    'gateway.solo.io': {
      'Gateway MatchableHttpGateway RouteOption RouteTable VirtualHostOption VirtualService': REPORTED,
    },
    'gloo.solo.io': { 'Proxy Settings Upstream UpstreamGroup': REPORTED },
  },
};
