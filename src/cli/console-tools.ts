import pLimit from 'p-limit';
import { endpointOfKubeconfig } from '../kube/kubeconfig.ts';
import { hideUrlCredentials } from '../messages/errors.ts';
import type { Application } from '../model/application.ts';
import { requireNoProgram } from '../operate/destination.ts';
import { actingFor, type Installation, type Person } from '../operate/installation.ts';
import type { Tools } from '../ui/server/tools.ts';
import { readRuns, type StoryOptions } from './app/runs.ts';
import type { LiveFlags } from './live-application.ts';

const RUNS_SHOWN = 12;
const RENDERS_AT_ONCE = 4;

/**
 * Builds the console's tools for a signed-in user. Sources are rendered with the console's own permissions.
 * Everything shown from a cluster is read with the user's.
 */
export function consoleTools(
  own: Installation,
  flags: LiveFlags & StoryOptions,
): (person: Person | undefined) => Tools {
  const server = hideUrlCredentials(endpointOfKubeconfig(flags.kubeconfig, flags.context).cluster.server);
  const limit = pLimit(RENDERS_AT_ONCE);
  return (onBehalfOf) => {
    const client = actingFor(own.client, onBehalfOf);
    const installation = { ...own, client, consoleClient: own.client, home: { ...own.home, onBehalfOf } };
    const live = { ...flags, discreet: true, onBehalfOf };
    const rendering = <Result>(app: Application, work: () => Promise<Result>): Promise<Result> =>
      requireNoProgram(installation, app).then(() => limit(work));
    return {
      installation,
      server,
      changes: (app) => rendering(app, async () => (await import('./live-diff.ts')).liveChanges(app, live)),
      preview: (app, request) =>
        rendering(app, async () => {
          const { ownEngine } = await import('./live-preview.ts');
          return (await import('../operate/local/preview.ts')).previewOperation(
            ownEngine(live),
            app,
            request,
          );
        }),
      runs: (app) => readRuns(app, flags, RUNS_SHOWN),
    };
  };
}
