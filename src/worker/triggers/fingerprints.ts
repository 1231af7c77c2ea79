import { type Dependencies, standaloneContext } from '../../engine/context.ts';
import { skipsReconciling } from '../../engine/refresh/rules/app-events.ts';
import { settledOf } from '../../engine/refresh/rules/settled.ts';
import { doubtAbout } from '../../engine/refresh/settled.ts';
import type { Application } from '../../model/application.ts';
import { type Fleet, nameOfApp } from './fleet.ts';
import type { ResourceTriggers } from './resources.ts';
import { MOST_WAKES, ROUNDS_BETWEEN_WAKES } from './sweep.ts';

const MOST_CHECKS = 500;
/**
 * An app with no fingerprint can only be checked by a refresh. It gets one every fifth pass, which is every
 * ten minutes.
 */
const PASSES_BETWEEN_REFRESHES = 5;

/**
 * Compares the fingerprints of settled apps with what the watches show, and refreshes the apps that differ.
 */
export interface Fingerprints {
  /**
   * Checks a settled app that is new to this worker, once the watches have listed the app's resource kinds.
   */
  check(app: Application): Promise<void>;
  /**
   * Checks the next batch of apps in each sweep round. A pass over all apps starts at most every two minutes.
   */
  sweep(): Promise<void>;
}

export function createFingerprints(
  dependencies: Dependencies,
  fleet: Fleet,
  resources: Pick<ResourceTriggers, 'untilListed'>,
): Fingerprints {
  const context = standaloneContext(dependencies);
  let remaining: string[] = [];
  let [rounds, passes] = [0, 0];

  const isDue = (app: Application): boolean =>
    settledOf(app) !== undefined || (passes % PASSES_BETWEEN_REFRESHES === 0 && !skipsReconciling(app));

  return {
    async check(first) {
      await resources.untilListed(first);
      const app = fleet.known.apps.get(nameOfApp(first));
      const doubt = app && (await doubtAbout(context, app, { watched: true }));
      if (doubt) fleet.refresh(first, { reason: `a worker started, and ${doubt}`, checkSource: true });
    },
    async sweep() {
      if (++rounds >= ROUNDS_BETWEEN_WAKES && remaining.length === 0)
        [remaining, rounds, passes] = [[...fleet.known.apps.keys()], 0, passes + 1];
      for (
        let checks = 0, wakes = 0;
        remaining.length > 0 && checks < MOST_CHECKS && wakes < MOST_WAKES;
        checks++
      ) {
        const app = fleet.known.apps.get(remaining.pop() ?? '');
        const doubt = app && isDue(app) && (await doubtAbout(context, app, { watched: true }));
        if (!doubt) continue;
        fleet.refresh(app, { reason: `the sweep checked it, and ${doubt}`, checkLive: true });
        wakes++;
      }
    },
  };
}
