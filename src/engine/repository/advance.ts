import pLimit from 'p-limit';
import { timestamp } from '../../formats/duration.ts';
import { canonicalJson } from '../../formats/json.ts';
import { Kind } from '../../kube/kinds.ts';
import type { Application } from '../../model/application.ts';
import { Annotation } from '../../model/names.ts';
import { hasMultipleSources, revisionsOf, sourcesOf } from '../../model/target.ts';
import { storedRecordOf } from '../../state/app-record.ts';
import { appRefOf } from '../../state/applications.ts';
import type { StepContext } from '../context.ts';
import { doubtAbout } from '../refresh/settled.ts';
import { inputsAt } from '../source/inputs.ts';
import { revisionFields } from '../sync/rules/start-operation.ts';
import { reachJudge } from './reach.ts';
import { type Move, type Reached, servedApps, tally } from './tally.ts';

/** Nobody waits for these writes, so keep their concurrency low and leave API server capacity for syncs. */
const WRITES_AT_ONCE = 4;

/**
 * Writes new revisions to an app's status and record. The patch fails if the app has changed since the watch
 * saw it.
 */
async function writeRevisions(
  { home }: StepContext,
  app: Application,
  revisions: readonly string[],
): Promise<void> {
  const record = storedRecordOf(app);
  const compared = { ...record?.compared, revisions };
  await home.patch({ ...Kind.application, ...appRefOf(app) }, 'merge', {
    metadata: {
      resourceVersion: app.metadata.resourceVersion,
      annotations: { [Annotation.record]: canonicalJson({ ...record, compared }) },
    },
    status: {
      sync: revisionFields(hasMultipleSources(app.spec), revisions),
      reconciledAt: timestamp(Date.now()),
    },
  });
}

/**
 * Updates `status.sync.revision` of each settled app whose files are unchanged, and wakes the refresh of any
 * other. `left` lists the apps that the step had no time for.
 */
export async function advanceRevisions(
  context: StepContext,
  { from, to, apps, reason }: Move & { readonly reason: string },
): Promise<Reached & { readonly advanced: number; readonly left: readonly string[] }> {
  const served = servedApps(context);
  const { refresh, reached } = tally(served, reason);
  const judge = reachJudge(context);
  const left: string[] = [];
  let advanced = 0;

  async function whyRefresh(app: Application): Promise<string | undefined> {
    if (revisionsOf(app.status?.sync).join() !== from.join())
      return 'it was refreshed meanwhile, at another revision';
    const doubt = await doubtAbout(context, app, { watched: false });
    if (doubt !== undefined) return doubt;
    const reach = await judge(app, to);
    if (reach.kind === 'reached') return reach.why;
    if (reach.kind === 'missed') return undefined;
    const inputs = await inputsAt(context, app, { sources: sourcesOf(app.spec), revisions: to });
    return inputs === storedRecordOf(app)?.compared?.inputs ? undefined : 'a file that it reads changed';
  }

  await pLimit(WRITES_AT_ONCE).map(apps, async (name) => {
    const app = served.known.apps.get(name);
    if (app === undefined || revisionsOf(app.status?.sync).join() === to.join()) return;
    if (context.permit.mustYield()) return void left.push(name);
    try {
      const why = await whyRefresh(app);
      if (why !== undefined) return refresh(app, why);
      await writeRevisions(context, app, to);
      advanced++;
    } catch {
      context.scope.signal?.throwIfAborted();
      refresh(app, 'it was modified during the update, or could not be checked');
    }
  });
  return { ...reached(), advanced, left };
}
