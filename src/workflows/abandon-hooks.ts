import { sleep } from '@temporalio/workflow';
import type { HeldHooks } from '../engine/sync/interruptions.ts';
import { failureOf } from '../model/failure.ts';
import { step } from './steps.ts';

const PAUSES_MS = [200, 1000, 5000, 20_000];

/**
 * Removes Tiphys's finalizers from the hooks of an Application that no longer exists. It gives up if the
 * cluster stays down, because while this run is open, a new app of the same name cannot start its own.
 */
export async function abandonHooks(hooks: HeldHooks): Promise<void> {
  for (const pauseMs of [0, ...PAUSES_MS]) {
    if (pauseMs > 0) await sleep(pauseMs);
    const released = step('abandonHooks', 'remove the finalizers of the hooks', hooks, {
      server: hooks.cluster.server,
    });
    if ((await released.then(() => undefined, failureOf)) === undefined) return;
  }
}
