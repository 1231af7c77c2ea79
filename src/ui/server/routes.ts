import { Hono } from 'hono';
import { bodyLimit } from 'hono/body-limit';
import { viewOf } from '../../engine/rollout/rules/view.ts';
import { whoAmI } from '../../operate/installation.ts';
import { getRollingSet } from '../../operate/rollouts.ts';
import type { RolloutPage, Session } from '../api.ts';
import { act } from './actions/action.ts';
import { rolloutRequestSchema } from './actions/requests.ts';
import { rolloutAction } from './actions/rollout.ts';
import { appRoutes } from './app-routes.ts';
import { auditRoutes } from './audit-routes.ts';
import { fleetFor } from './fleet/fleet.ts';
import { createVisibility } from './fleet/visibility.ts';
import type { FleetWatch } from './fleet/watch.ts';
import { ProblemError } from './problem.ts';
import { bodyOf, subjectOf } from './requests.ts';
import { may } from './rights.ts';
import type { Tools } from './tools.ts';

const LARGEST_REQUEST = 64 * 1024;

function rolloutRoutes(tools: Tools): Hono {
  const { installation } = tools;
  return new Hono()
    .get('/', async (context) => {
      const set = await getRollingSet(installation, subjectOf(context));
      const { namespace, name } = set.metadata;
      const mayAct = await may(installation.client, {
        verb: 'patch',
        resource: 'applicationsets',
        namespace,
        name,
      });
      const page: RolloutPage = { ...viewOf(set), user: await whoAmI(installation), mayAct };
      return context.json(page);
    })
    .post('/actions', async (context) => {
      const request = await bodyOf(context, rolloutRequestSchema);
      const set = await getRollingSet(installation, subjectOf(context));
      return context.json(await act(installation, set, rolloutAction(tools, set, request), request.basis));
    });
}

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
    .route('/rollouts/:namespace/:name', rolloutRoutes(tools))
    .route('/audit', auditRoutes(installation, visibility))
    .all('*', () => {
      throw new ProblemError('missing', 'there is no such route');
    });
}
