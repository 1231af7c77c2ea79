import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { type ErrorHandler, Hono } from 'hono';
import { getMimeType } from 'hono/utils/mime';
import { LRUCache } from 'lru-cache';
import type { Person } from '../../operate/installation.ts';
import { watchFleet } from './fleet/watch.ts';
import { type Gatekeeper, ownContentOnly } from './guard.ts';
import { problemOf, STATUS_OF } from './problem.ts';
import { apiRoutes } from './routes.ts';
import type { Tools } from './tools.ts';

const MOST_PEOPLE = 500;
const FORGET_AFTER_MS = 600_000;

export interface ConsoleOptions {
  /** Without a person, the tools use the console's own rights. */
  readonly toolsFor: (person: Person | undefined) => Tools;
  readonly gatekeeper: Gatekeeper;
  /** The folder of the built page. */
  readonly assets: string;
}

const asProblem: ErrorHandler = (error, context) => {
  const problem = problemOf(error);
  return context.json(problem, STATUS_OF[problem.kind]);
};

/** Each person gets an API of their own, so that no route can reach the cluster with anyone else's rights. */
export function consoleRoutes({ toolsFor, gatekeeper, assets }: ConsoleOptions): Hono {
  const files = new Map(readdirSync(assets).map((name) => [name, readFileSync(join(assets, name))]));
  const watch = watchFleet(toolsFor(undefined).installation);
  const apis = new LRUCache<string, Hono, Person | undefined>({
    max: MOST_PEOPLE,
    ttl: FORGET_AFTER_MS,
    ttlAutopurge: true,
    updateAgeOnGet: true,
    memoMethod: (_key, _stale, { context: person }) =>
      new Hono().route('/api', apiRoutes(toolsFor(person), watch)).onError(asProblem),
  });
  return new Hono()
    .get('/healthz', (context) => context.text('ok\n'))
    .use(ownContentOnly())
    .route('/', gatekeeper.routes)
    .all('/api/*', async (context) => {
      const person = await gatekeeper.admit(context);
      const api = apis.memo(JSON.stringify(person ?? null), { context: person });
      const answer = await api.fetch(context.req.raw, context.env);
      answer.headers.set('cache-control', 'no-store');
      return answer;
    })
    .get('*', async (context) => {
      const asked = context.req.path.slice(1);
      const name = files.has(asked) ? asked : 'index.html';
      // Only the page needs a sign-in: the other files hold no cluster data.
      const instead = name === 'index.html' ? await gatekeeper.beforePage?.(context) : undefined;
      const headers = { 'content-type': getMimeType(name) ?? 'text/plain', 'cache-control': 'no-cache' };
      return instead ?? new Response(files.get(name), { headers });
    })
    .onError(asProblem);
}
