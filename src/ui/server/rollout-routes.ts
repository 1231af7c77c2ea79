import { Hono } from 'hono';
import { viewOf } from '../../engine/rollout/rules/view.ts';
import { whoAmI } from '../../operate/installation.ts';
import { getRollingSet } from '../../operate/rollout/rollouts.ts';
import type { RolloutPage, RolloutView } from '../api.ts';
import { act } from './actions/action.ts';
import { rolloutRequestSchema } from './actions/requests.ts';
import { rolloutAction } from './actions/rollout.ts';
import type { FleetWatch } from './fleet/watch.ts';
import { bodyOf, subjectOf } from './requests.ts';
import { may } from './rights.ts';
import type { Tools } from './tools.ts';

export function rolloutRoutes(tools: Tools, watch: FleetWatch): Hono {
  const { installation } = tools;

  /**
   * A set of 1,000 apps is too large for every open page to fetch each second, so the shared watch answers if it is
   * working. A direct read handles every other case, and explains why a set is forbidden, missing or dormant (Pending).
   */
  async function readView(id: string): Promise<RolloutView> {
    const { rollouts, feeds, problem } = watch.snapshot();
    const view = problem || feeds.sets.problem ? undefined : rollouts.get(id);
    const isUsable = view !== undefined && view.phase !== 'Pending' && (await mayOn(view, 'get'));
    return isUsable ? view : viewOf(await getRollingSet(installation, id));
  }

  function mayOn({ namespace, name }: RolloutView, verb: string): Promise<boolean> {
    return may(installation.client, { verb, resource: 'applicationsets', namespace, name });
  }

  return new Hono()
    .get('/', async (context) => {
      const view = await readView(subjectOf(context));
      const [user, mayAct] = await Promise.all([whoAmI(installation), mayOn(view, 'patch')]);
      const page: RolloutPage = { ...view, user, mayAct };
      return context.json(page);
    })
    .post('/actions', async (context) => {
      const request = await bodyOf(context, rolloutRequestSchema);
      const set = await getRollingSet(installation, subjectOf(context));
      return context.json(await act(installation, set, rolloutAction(tools, set, request), request.basis));
    });
}
