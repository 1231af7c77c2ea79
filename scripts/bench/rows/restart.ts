import { eachOf } from '../../../src/engine/destination/live.ts';
import { timestamp } from '../../../src/formats/duration.ts';
import { Kind } from '../../../src/kube/kinds.ts';
import { NAMESPACE } from '../contenders.ts';
import { writesTo } from '../requests.ts';
import { settleFleet } from '../settled.ts';
import { namesOf } from '../sources.ts';
import type { Rows } from '../works.ts';

const HOUR_MS = 3_600_000;

/**
 * From the start of the controller's process until it has compared every app.
 *
 * Tiphys compares every app when it starts. Argo CD skips one whose `reconciledAt` is under two minutes old, and comes
 * to it later. So every `reconciledAt` is set an hour back while the controller is down. Both then compare at once, ask
 * the repository for the newest revision, and write a new `reconciledAt`, which is what the clock waits for.
 *
 * Only the controller restarts: Temporal and the worker's cache folder stay, as do Redis and the repo server.
 */
export const restartRows: Rows = async ({ track, scaled, record }) => {
  const names = namesOf('app', scaled(1000));
  const revision = await (await settleFleet(track, names)).head();
  await track.contender.stopController();

  const longAgo = timestamp(Date.now() - HOUR_MS);
  const isDue = (name: string): boolean =>
    track.apps.get(`${NAMESPACE}/${name}`)?.status?.reconciledAt === longAgo;
  await eachOf(names, (name) =>
    track.client.patch({ ...Kind.application, namespace: NAMESPACE, name }, 'merge', {
      status: { reconciledAt: longAgo },
    }),
  );
  await track.until(() => names.every(isDue));

  const result = await track.measure(async () => {
    await track.contender.startController();
    await track.until(() => !names.some(isDue));
    await track.untilHealthy(names, revision);
  });
  record(`A restart with ${names.length} settled apps, until all are compared`, {
    ...result,
    remark: `${writesTo('configmaps', result.requestsByKind)} writes to the destination`,
  });
};
