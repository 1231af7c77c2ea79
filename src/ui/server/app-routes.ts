import { Hono } from 'hono';
import { z } from 'zod';
import { secretMasker } from '../../engine/diff/rules/mask.ts';
import { holdOf } from '../../state/hold.ts';
import type { Application } from '../../model/application.ts';
import { Annotation } from '../../model/names.ts';
import { describeKey } from '../../model/object.ts';
import { revisionsOf, sourcesOf } from '../../model/target.ts';
import { readCommits } from '../../operate/inspect/commits.ts';
import { openQuestion } from '../../engine/confirmation/rules/question.ts';
import { policyOf } from '../../operate/inspect/describe.ts';
import { lookAtTree, withDestination } from '../../operate/destination.ts';
import { readEvents } from '../../operate/inspect/events.ts';
import { deploymentsOf, sourceViews } from '../../operate/inspect/history.ts';
import { readPast } from '../../operate/audit/past.ts';
import { resourceViews } from '../../operate/inspect/resources.ts';
import { setOf } from '../../operate/sets.ts';
import { readSettings } from '../../operate/settings.ts';
import { timelineOf } from '../../operate/inspect/timeline.ts';
import { headlineWithTree } from '../../operate/why/look-closer.ts';
import { withConsoleRights } from '../../operate/installation.ts';
import { writeYaml } from '../../yaml/write.ts';
import type { AppPage, ResourceKey, TreePage } from '../api.ts';
import { act } from './actions/action.ts';
import { appAction } from './actions/app.ts';
import { appRequestSchema, keySchema } from './actions/requests.ts';
import type { Fleet } from './fleet/fleet.ts';
import { streamLogs } from './logs.ts';
import { ProblemError } from './problem.ts';
import { appOf, bodyOf, parsed } from './requests.ts';
import { may } from './rights.ts';
import { fleetRow } from './rows.ts';
import type { Tools } from './tools.ts';

const filterSchema = z.object({ kind: z.string().optional(), name: z.string().optional() });

/** A live object as YAML, without bookkeeping and with a Secret's values masked. */
async function manifestOf({ installation }: Tools, app: Application, key: ResourceKey): Promise<string> {
  const live = await withDestination(installation, app, (client) => client.get(key));
  if (live === undefined) throw new ProblemError('missing', `${describeKey(key)} is not in the cluster`);
  const sensitive =
    live.kind === 'Secret' ? (await readSettings(withConsoleRights(installation))).sensitiveAnnotations : [];
  const {
    apiVersion,
    kind,
    metadata: { managedFields: _, annotations, ...metadata },
    ...rest
  } = secretMasker(sensitive)(live);
  const { [Annotation.lastApplied]: __, ...shown } = annotations ?? {};
  return writeYaml({ apiVersion, kind, metadata: { ...metadata, annotations: shown }, ...rest });
}

export function appRoutes(tools: Tools, fleet: Fleet): Hono {
  const { installation } = tools;

  async function pageOf(app: Application): Promise<AppPage> {
    const {
      metadata: { namespace, name },
      status,
    } = app;
    const headline = fleet.headlineOf(app);
    return {
      ...fleetRow(installation, app, headline),
      headline,
      conditions: status?.conditions ?? [],
      sources: sourceViews(sourcesOf(app.spec), revisionsOf(status?.sync)),
      policy: policyOf(app),
      comparedAt: status?.reconciledAt,
      differing: status?.resources?.filter((resource) => resource.status === 'OutOfSync').length ?? 0,
      history: deploymentsOf(app).reverse(),
      timeline: timelineOf(app),
      rollout: fleet.rolloutOf(app) && setOf(app),
      isHeld: holdOf(app, Date.now()) !== undefined,
      awaitsConfirmation: openQuestion(app) !== undefined,
      mayAct: await may(installation.client, { verb: 'patch', resource: 'applications', namespace, name }),
    };
  }

  async function treePageOf(app: Application): Promise<TreePage> {
    const tree = await lookAtTree(installation, app, resourceViews(app));
    const [facts, last] = [{ app, rollout: fleet.rolloutOf(app), nowMs: Date.now() }, fleet.headlineOf(app)];
    return { ...tree, headline: headlineWithTree(facts, tree, last), refines: last.sentence };
  }

  return new Hono()
    .get('/', async (context) => context.json(await pageOf(await appOf(installation, context))))
    .get('/tree', async (context) => context.json(await treePageOf(await appOf(installation, context))))
    .get('/diff', async (context) => context.json(await tools.changes(await appOf(installation, context))))
    .get('/commits', async (context) =>
      context.json(await readCommits(installation, await appOf(installation, context))),
    )
    .get('/past', async (context) =>
      context.json(await readPast(installation, await appOf(installation, context))),
    )
    .get('/runs', async (context) => context.json(await tools.runs(await appOf(installation, context))))
    .get('/events', async (context) => {
      const filter = parsed(filterSchema, context.req.query());
      return context.json(await readEvents(installation, await appOf(installation, context), filter));
    })
    .get('/manifest', async (context) => {
      const key = parsed(keySchema, context.req.query());
      return context.json(await manifestOf(tools, await appOf(installation, context), key));
    })
    .get('/logs', async (context) => streamLogs(context, installation, await appOf(installation, context)))
    .post('/actions', async (context) => {
      const request = await bodyOf(context, appRequestSchema);
      const app = await appOf(installation, context);
      return context.json(await act(installation, app, await appAction(tools, app, request), request.basis));
    });
}
