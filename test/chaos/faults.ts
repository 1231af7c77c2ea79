import { EventEmitter, once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { type Call, refusal } from '../support/proxy.ts';
import type { Admission } from './extensions.ts';
import type { Fleet } from './fleet.ts';
import type { Fault, Random } from './plan.ts';
import type { Rig } from './rig.ts';

/** Past the timeouts of a workflow task and of a heartbeat. */
const FREEZE_MS = 10_000;
const AIM_MS = 1000;

interface Spell {
  readonly code: 429 | 500;
  readonly random: Random;
}

/** Each fault starts, says what it hit, and ends by itself, so that faults overlap. */
export function faultsOn(rig: Rig, { proxies, workers, monorepo, shops }: Fleet) {
  const underWay: Promise<unknown>[] = [];
  const traffic = new EventEmitter();
  const links = proxies.map(() => ({ spells: new Set<Spell>(), down: false, back: Promise.resolve() }));
  let temporalBack = Promise.resolve();
  const after = (ms: number, end: () => unknown) => underWay.push(sleep(ms).then(end));

  for (const [index, proxy] of proxies.entries()) {
    const link = links[index]!;
    proxy.intercept = async (call, send) => {
      if (link.down) throw new Error('the API server is down');
      const spell = [...link.spells].find(({ random }) => random(3) === 0);
      if (spell?.code === 429) return refusal(429, 'TooManyRequests');
      // Half of the writes that are answered with 500 have been carried out.
      if (spell && call.writes && spell.random(2) === 0) await send();
      if (spell) return refusal(500, 'InternalError');
      const answer = await send();
      if (call.writes) traffic.emit('write', call);
      if (call.writes && call.method === 'POST' && call.url.includes('/pods')) traffic.emit('hook', call);
      if (link.down) throw new Error('the API server is down');
      return answer;
    };
  }

  /** A worker at its worst moment, if one comes soon: a write of its own is done and not yet answered. */
  async function victim(random: Random) {
    const [moment, fallback] = [random(2) === 0 ? 'hook' : 'write', workers[random(workers.length)]!];
    const [call]: Call[] = await once(traffic, moment, { signal: AbortSignal.timeout(AIM_MS) }).catch(
      () => [],
    );
    const worker = workers.find(({ name }) => name === call?.who) ?? fallback;
    return worker.frozen ? workers.find(({ frozen }) => !frozen) : worker;
  }

  const refuseSome = (code: Spell['code']) => (random: Random) => {
    const [index, spell] = [random(links.length), { code, random }];
    links[index]!.spells.add(spell);
    after(300 + random(1200), () => links[index]!.spells.delete(spell));
    return `cluster ${index}`;
  };

  const admitSome = (verdict: (random: Random) => ReturnType<Admission>) => (random: Random) => {
    const index = random(links.length);
    const { admissions } = rig.clusters[index]!.extensions;
    const admit: Admission = () => (random(2) === 0 ? verdict(random) : 0);
    admissions.add(admit);
    after(1000 + random(2000), () => admissions.delete(admit));
    return `cluster ${index}`;
  };

  const restartTemporal = (meanwhile?: () => void) => async () => {
    await temporalBack;
    await rig.temporal.stop();
    meanwhile?.();
    underWay.push((temporalBack = rig.temporal.start()));
    return 'Temporal';
  };

  const faults: Record<Fault, (random: Random) => string | Promise<string>> = {
    async kill(random) {
      const worker = (await victim(random)) ?? workers[0]!;
      await worker.process.kill();
      Object.assign(worker, { process: await worker.start(), frozen: false });
      return worker.name;
    },
    async freeze(random) {
      const worker = (await victim(random)) ?? workers[0]!;
      const { process } = worker;
      process.signal('SIGSTOP');
      worker.frozen = true;
      after(FREEZE_MS + random(2000), () => {
        process.signal('SIGCONT');
        if (worker.process === process) worker.frozen = false;
      });
      return worker.name;
    },
    'Temporal restart': restartTemporal(),
    'Temporal wipe': restartTemporal(rig.wipeDatabase),
    async 'API server restart'(random) {
      const index = random(links.length);
      const link = links[index]!;
      // Writes under way lose their answers, but not their lines in the audit log.
      link.down = true;
      await proxies[index]!.drained();
      await rig.clusters[index]!.stopApiServer();
      link.back = rig.clusters[index]!.startApiServer();
      link.down = false;
      underWay.push(link.back);
      return `cluster ${index}`;
    },
    '429': refuseSome(429),
    '500': refuseSome(500),
    '410'(random) {
      const index = random(proxies.length);
      const event = `{"type":"ERROR","object":${String(refusal(410, 'Expired').body)}}\n`;
      for (const { response, silent } of proxies[index]!.watches)
        if (!silent && !response.writableEnded) response.end(event);
      return `cluster ${index}`;
    },
    'silent watches'(random) {
      const index = random(proxies.length);
      const watches = [...proxies[index]!.watches].filter(() => random(3) > 0);
      for (const watch of watches) watch.silent = true;
      after(3000 + random(7000), () => watches.forEach(({ response }) => response.destroy()));
      return `${watches.length} of cluster ${index}`;
    },
    'Git outage'(random) {
      const hit = [monorepo, ...shops].filter(() => random(2) === 0).map(({ served }) => served);
      for (const served of hit) served.down = true;
      after(1000 + random(3000), () => hit.forEach((served) => (served.down = false)));
      return `${hit.length} repositories`;
    },
    'aggregated API outage'(random) {
      const index = random(links.length);
      const { setAggregatedApiDown } = rig.clusters[index]!.extensions;
      underWay.push(setAggregatedApiDown(true));
      after(3000 + random(7000), () => setAggregatedApiDown(false));
      return `cluster ${index}`;
    },
    'slow webhook': admitSome((random) => 3000 + random(2000)),
    'failing webhook': admitSome(() => 'fail'),
  };

  return {
    faults,
    /** Settles at the workers' next write, or when none has come for a while. */
    nextWrite: () => once(traffic, 'write', { signal: AbortSignal.timeout(AIM_MS / 2) }).catch(() => []),
    apiServersUp: () => Promise.all(links.map(({ back }) => back)),
    over: () => Promise.all(underWay),
  };
}
