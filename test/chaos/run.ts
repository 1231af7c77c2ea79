import { setTimeout as sleep } from 'node:timers/promises';
import { type Live, refTo, until, type WorkerOptions } from '../support/index.ts';
import { actionsOn } from './actions.ts';
import { readWrites } from './checker/audit.ts';
import { unconverged } from './checker/convergence.ts';
import { type Facts, isRunning } from './checker/facts.ts';
import { judge } from './checker/guarantees.ts';
import { subscribeToEvents } from './events.ts';
import { faultsOn } from './faults.ts';
import { type Fleet, startFleet } from './fleet.ts';
import { APPLICATION } from './members.ts';
import { isFault, isMistake, planOf } from './plan.ts';
import type { Rig } from './rig.ts';
import { createTimeline, describeStragglers } from './stragglers.ts';
import { judgeData } from './checker/data.ts';
import { mistakesOn } from './mistakes.ts';

const GAP_MS = 150;

/** Of an Application's or a namespace's name. Only G13 is judged there: sets and parents rewrite and delete those apps. */
const isOfShop = (name = '') => name.includes('shop-');

export interface SeedOptions {
  readonly short?: boolean;
  /** Only the shops with their mistakes, and the faults. */
  readonly dataOnly?: boolean;
  /** Another build's worker. */
  readonly command?: WorkerOptions['command'];
  /** How long the apps get to converge, counted from the last change that any of them showed. */
  readonly patienceMs?: number;
}

function factsOf({ members, monorepo, queues }: Fleet): Facts {
  return {
    queues,
    commits: monorepo.commits,
    apps: members.map(({ source, ...member }) => ({
      ...member,
      source: source.name,
      hasHooks: source.style !== 'plain',
      head: source.head(),
    })),
  };
}

/** Gives a wait for the workers to have caught up with half of the apps. It gives up quietly: the end is judged. */
function watchBacklog({ world, members }: Fleet) {
  const busy = new Set(members.map(({ name }) => name));
  void world.client.watch(
    refTo(APPLICATION, '', ''),
    { namespace: world.namespace },
    {
      onObject({ metadata, status }: Live) {
        if (isOfShop(metadata.name)) return;
        const rests =
          status?.operationState && !isRunning(status.operationState) && !metadata.deletionTimestamp;
        busy[rests ? 'delete' : 'add'](metadata.name);
      },
      onDelete: ({ metadata }) => busy.delete(metadata.name),
    },
  );
  return () => until('half rest', () => busy.size <= members.length / 2).catch(() => undefined);
}

async function endState(rig: Rig, fleet: Fleet) {
  const lists = rig.clusters.map(async ({ client }) => {
    const kinds = ['ConfigMap', 'Pod'].map((kind) => client.list(refTo(kind, '', ''), {}));
    return (await Promise.all(kinds)).flat();
  });
  return {
    objects: await Promise.all(lists),
    applications: await fleet.world.list(APPLICATION),
    secrets: await fleet.world.list('Secret'),
  };
}

/** Plays one seed, waits for the apps to converge, and has the checker judge it all. */
export async function runSeed(rig: Rig, seed: number, options: SeedOptions = {}) {
  const { short = false, dataOnly = false, command, patienceMs = 150_000 } = options;
  const offsets = rig.clusters.map((cluster) => cluster.auditSize());
  const fleet = await startFleet(rig, command, dataOnly ? 'none' : short ? 'short' : 'full', seed % 2 === 1);
  const events = await subscribeToEvents(fleet.world);
  try {
    const { faults, nextWrite, apiServersUp, over } = faultsOn(rig, fleet);
    const { actions, recreate } = actionsOn(fleet);
    const untilHalfAtRest = watchBacklog(fleet);
    const plan = planOf(seed, short).filter(({ kind }) => !dataOnly || isFault(kind) || isMistake(kind));
    const story: string[] = [];
    await fleet.createAll();
    const mistakes = mistakesOn(fleet);
    for (const { kind, random } of plan) {
      // Events keep pace with the workers, so that on a slow machine they still meet work under way.
      await Promise.all([sleep(GAP_MS), nextWrite(), untilHalfAtRest()]);
      if (!isFault(kind)) await apiServersUp().then(recreate);
      const target = isMistake(kind)
        ? mistakes.make(kind, random)
        : await (isFault(kind) ? faults[kind] : actions[kind])(random);
      story.push(`${new Date().toISOString()} ${kind}: ${target}`);
    }
    await over();

    const calmAt = Date.now();
    const timeline = createTimeline(calmAt);
    story.push(`${new Date(calmAt).toISOString()} the last fault is over`);
    const openInShops = await mistakes.over();
    let open: string[] = [];
    for (let fewest = Infinity, movedAt = Date.now(); Date.now() - movedAt < patienceMs; await sleep(1000)) {
      await recreate();
      open = unconverged(factsOf(fleet), await endState(rig, fleet));
      timeline.note(open);
      if (open.length === 0) break;
      if (open.length < fewest) [fewest, movedAt] = [open.length, Date.now()];
    }
    const convergedInMs = Date.now() - calmAt;
    const logs = rig.clusters.map(({ auditLog }, index) => readWrites(auditLog, offsets[index]!, index));
    const writes = (await Promise.all(logs)).flat();
    const { violations, seen } = judge(
      factsOf(fleet),
      writes.filter(
        ({ resource, namespace, name }) => !isOfShop(resource === 'applications' ? name : namespace),
      ),
    );
    const namespaces = fleet.shops.map(({ namespace }) => namespace);
    const claims = await fleet.world.client.list(refTo('PersistentVolumeClaim', '', ''));
    const data = judgeData({ namespaces, removals: mistakes.removals, claims }, writes);
    return {
      faults: plan.map(({ kind }) => kind).filter(isFault),
      violations: [
        ...data.violations,
        ...violations,
        ...open,
        ...openInShops,
        ...(await events.judge(writes)),
      ],
      seen: { ...seen, mistakes: plan.filter(({ kind }) => isMistake(kind)).length, ...data.seen },
      convergedInMs,
      stragglers: await describeStragglers(fleet, timeline),
      story,
      writes,
      workerLogs: fleet.world.workers.map((worker) => worker.log()),
    };
  } finally {
    await fleet.close();
    events.close();
  }
}
