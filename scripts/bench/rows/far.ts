import { fileURLToPath } from 'node:url';
import { freePort, LOOPBACK } from '../../../src/dev/sandbox/ports.ts';
import { startChild } from '../../../src/programs/child.ts';
import { clusterHelpers } from '../../../test/support/cluster.ts';
import { NAMESPACE } from '../contenders.ts';
import { configMapApps, namesOf } from '../sources.ts';
import { cpuSeconds } from '../usage.ts';
import { median, openWorks, type Rows, warmUp } from '../works.ts';

const ROUND_TRIP_MS = 50;
const RELAY = fileURLToPath(new URL('../delaying-relay.ts', import.meta.url));

/**
 * Apps of ten ConfigMaps, on a cluster that is far away while the Applications stay near. It is the same API server,
 * registered under the address of a relay, since a second one would take its CPU from the contender.
 */
export const farRows: Rows = async ({ track, scaled, record }) => {
  const { cluster } = track.contender;
  const port = await freePort();
  const args = [RELAY, String(port), new URL(cluster.server).port, String(ROUND_TRIP_MS)];
  const relay = startChild('the delaying relay', process.execPath, [...process.execArgv, ...args]);
  try {
    await relay.until(() => relay.tail().includes('relaying'));
    const server = `https://${LOOPBACK}:${port}`;
    await clusterHelpers(track.client, NAMESPACE).registerCluster('far', { ...cluster, server });
    const names = namesOf('app', scaled(100));
    const [count, away] = [names.length, `${ROUND_TRIP_MS} ms away`];
    const works = await openWorks(track, configMapApps, server);
    await warmUp(track, server);
    const relayCpu = cpuSeconds(relay.pid);
    record(`${away}: ${count} new apps`, await works.deploy(names));
    record(`${away}: one commit changes all ${count}`, await works.change(names));
    record(
      `${away}: one commit changes 1 of ${count}, all refreshed`,
      await median(names.slice(0, 3), (name) => works.change([name], names)),
    );
    record(`${away}: delete ${count} apps`, await works.remove(names));
    console.error(`The relay used ${(cpuSeconds(relay.pid) - relayCpu).toFixed(1)} CPU s in all`);
  } finally {
    await relay.stop('SIGKILL');
  }
};
