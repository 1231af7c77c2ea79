import type { Health } from '../../model/application.ts';
import type { KubeObject } from '../../model/object.ts';
import type { StepContext } from '../context.ts';
import type { AppDestination } from '../destination/open.ts';

export interface LiveHealth extends Health {
  /** The script or rule that gave this health. */
  readonly rule?: string;
  /** The health changes at this time even if the object does not, so no watch event will announce it. */
  readonly changesAtMs?: number;
}

/** The health of an object in a destination cluster. Undefined for one that has none. */
export async function liveHealth(
  context: StepContext,
  dest: AppDestination,
  live: KubeObject,
): Promise<LiveHealth | undefined> {
  const { health, rule, changesAtMs } = await context.health.judge(live, dest.settings, {
    expectsConditions: () => context.health.expectsConditions(dest.client, live),
  });
  return health && { ...health, rule, changesAtMs };
}
