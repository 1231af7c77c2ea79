import { Hono } from 'hono';
import { bodyLimit } from 'hono/body-limit';
import { whoAmI } from '../../operate/installation.ts';
import type { Session } from '../api.ts';
import { appRoutes } from './app-routes.ts';
import { auditRoutes } from './audit-routes.ts';
import { fleetFor } from './fleet/fleet.ts';
import { createVisibility } from './fleet/visibility.ts';
import type { FleetWatch } from './fleet/watch.ts';
import { ProblemError } from './problem.ts';
import { rolloutRoutes } from './rollout-routes.ts';
import type { Tools } from './tools.ts';

const LARGEST_REQUEST = 64 * 1024;

/** The API for one person. All that it reads or writes goes through their `tools`. */
export function apiRoutes(tools: Tools, watch: FleetWatch): Hono {
  const { installation, server } = tools;
  const visibility = createVisibility(installation);
  const fleet = fleetFor(installation, watch, visibility);
  const tooLarge = (): never => {
    throw new ProblemError('refused', `a request may hold at most ${LARGEST_REQUEST} bytes`);
  };
  return new Hono()
    .use(bodyLimit({ maxSize: LARGEST_REQUEST, onError: tooLarge }))
    .get('/token', (context) => context.json({}))
    .get('/session', async (context) => {
      const session: Session = {
        server,
        namespace: installation.namespace,
        user: await whoAmI(installation),
        isShared: installation.home.onBehalfOf !== undefined,
      };
      return context.json(session);
    })
    .get('/fleet', async (context) => context.json(await fleet.since(context.req.query('since') ?? '')))
    .route('/apps/:namespace/:name', appRoutes(tools, fleet))
    .route('/rollouts/:namespace/:name', rolloutRoutes(tools, watch))
    .route('/audit', auditRoutes(installation, visibility))
    .all('*', () => {
      throw new ProblemError('missing', 'there is no such route');
    });
}
