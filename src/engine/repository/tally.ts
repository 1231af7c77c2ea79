import type { Application } from '../../model/application.ts';
import { StepFailure } from '../../model/failure.ts';
import type { Pushed } from '../../model/wake.ts';
import { publicMessage } from '../../state/conditions.ts';
import type { StepContext, WatchedApps } from '../context.ts';

const MOST_NAMED_APPS = 100;

/**
 * A group of settled apps (as `namespace/name`) that have the same old revisions and the same new revisions.
 */
export interface Move {
  readonly from: readonly string[];
  readonly to: readonly string[];
  readonly apps: readonly string[];
}

/** The refreshes that a step started, as reported in Temporal's history. */
export interface Reached {
  readonly refreshed: number;
  /** The reasons for the first few apps, such as `web: it reads apps/web/deployment.yaml`. */
  readonly whys: readonly string[];
}

export function servedApps({ watchedApps }: StepContext): WatchedApps {
  const served = watchedApps?.();
  if (served) return served;
  throw new StepFailure({
    kind: 'wait',
    brief: true,
    message: 'the worker is still listing the Applications',
  });
}

/** Starts refreshes, and counts them. */
export function tally(
  served: WatchedApps,
  reason: string,
): {
  readonly refresh: (app: Application, why: string, pushed?: Pushed) => void;
  readonly reached: () => Reached;
} {
  const whys: string[] = [];
  return {
    refresh(app, why, pushed) {
      served.refresh(app, { reason, checkSource: true, pushed });
      whys.push(publicMessage(`${app.metadata.name}: ${why}`, 400));
    },
    reached: () => ({ refreshed: whys.length, whys: whys.slice(0, MOST_NAMED_APPS) }),
  };
}
