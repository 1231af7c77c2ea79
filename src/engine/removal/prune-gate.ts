import { textAt } from '../../formats/fields.ts';
import { describeKey, keyOf, keyText, type KubeObject, type VersionedKey } from '../../model/object.ts';
import { asApplication } from '../../state/applications.ts';
import { restoresEarlier } from '../../state/operation.ts';
import type { StepContext } from '../context.ts';
import { eachOf, isOwn, readListed } from '../destination/live.ts';
import type { Plan } from '../plan/rules/plan.ts';
import type { Attempt } from '../sync/attempt.ts';
import { openGate } from './judge.ts';
import { once } from './once.ts';
import { isUnattended, sourceDoubt } from './rules/doubts.ts';
import { deploysResources, isNamespace } from './rules/kinds.ts';
import { awaitsSuccessor, isNewTo, renameDoubt } from './rules/successors.ts';
import type { Objection } from './rules/types.ts';

const WIPE_OUT: Objection = {
  kind: 'confirm',
  reason: 'wipe-out',
  message: "this sync would prune everything that the app has deployed: check the app's path and destination",
};

/**
 * Opens the gate for a sync's prunes. It adds the checks that need the whole plan: whether a prune is part of a
 * rename or a move, and whether the sync would prune everything.
 */
export function openPruneGate(
  context: StepContext,
  { dest, state }: Pick<Attempt, 'dest' | 'state'>,
  plan: Plan,
  confirmed: (live: KubeObject) => boolean,
): (live: KubeObject) => Promise<Objection | undefined> {
  const { app } = dest;
  const tasks = plan.waves.flatMap((wave) => wave.prune);
  const planned = new Set(tasks.map(keyText));
  const added = new Set(plan.added);
  // Both tests are needed. `plan.added` misses objects that an earlier attempt created, and `isNewTo` can miss some
  // because creation times are whole seconds.
  const isNew = (live: KubeObject): boolean => added.has(keyText(keyOf(live))) || isNewTo(app, live);
  const read = once((key: VersionedKey) => readListed(dest, key), keyText);

  /** The given resources that the app did not have at its last sync. `live` is undefined for one not yet created. */
  async function newAmong(
    keys: readonly VersionedKey[],
  ): Promise<{ key: VersionedKey; live?: KubeObject }[]> {
    const found = await eachOf(keys, async (key) => ({ key, live: await read(key) }));
    return found.filter(({ live }) => live === undefined || isNew(live));
  }
  const newChildren = once(() => newAmong(plan.wanted.filter(deploysResources)));
  const newApps = async (): Promise<ReturnType<typeof asApplication>[]> =>
    (await newChildren()).flatMap(({ live }) => (live?.kind === 'Application' ? asApplication(live) : []));

  async function doubt(live: KubeObject): Promise<string | undefined> {
    const key = keyOf(live);
    const namesakes = plan.wanted.filter(
      (it) => keyText({ ...it, namespace: key.namespace }) === keyText(key),
    );
    const [moved] = await newAmong(namesakes);
    if (moved) return `the source has it in the namespace ${moved.key.namespace} now, where it starts empty`;
    if (!deploysResources(key)) return sourceDoubt(app, state, live);
    const unverified = (await newChildren()).find(
      (it) => it.live?.kind !== 'Application' || key.kind !== 'Application',
    );
    if (unverified)
      return `the new ${describeKey(unverified.key)} may replace it but has not taken over that data`;
    return renameDoubt(asApplication(live), await newApps()) ?? sourceDoubt(app, state, live);
  }

  const gate = openGate(context, dest, {
    cause: restoresEarlier(state.operation) ? 'rollback' : 'prune',
    options: plan.options,
    confirmed,
    wanted: plan.wanted,
    includes: (key) => planned.has(keyText(key)),
    doubt,
  });

  async function successorObjection(live: KubeObject, holdsData: boolean): Promise<Objection | undefined> {
    if (!deploysResources(keyOf(live)) || live.metadata.deletionTimestamp) return undefined;
    if (live.kind === 'Application')
      return awaitsSuccessor(asApplication(live), await newApps(), { holdsData, nowMs: Date.now() });
    const appName = (set?: KubeObject): string => textAt(set, 'spec', 'template', 'metadata', 'name');
    const twin = (await newChildren()).find((it) => it.live && appName(it.live) === appName(live));
    const message = `its apps would be deleted, and the new ${describeKey(twin?.key ?? {})} would recreate them`;
    return twin && { kind: 'confirm', reason: 'successor', message };
  }

  /**
   * Whether an automated sync would prune all that the app had, including data or a running workload. New resources
   * and Namespaces do not count as survivors. A resource that was Synced is read first, as it usually settles this.
   */
  const wipesOut = once(async (): Promise<boolean> => {
    if (!isUnattended(app, state)) return false;
    const survives = async (key: VersionedKey): Promise<boolean> => {
      const live = await read(key);
      return live !== undefined && isOwn(dest, live) && !isNew(live);
    };
    const keys = plan.wanted.filter((key) => !isNamespace(key));
    const synced = new Set(app.status?.resources?.filter(({ status }) => status === 'Synced').map(keyText));
    const likely = keys.find((key) => synced.has(keyText(key))) ?? keys[0];
    if ((likely && (await survives(likely))) || (await eachOf(keys, survives)).includes(true)) return false;
    const losses = await eachOf(tasks, async (task) => {
      const live = await read(task);
      return live && isOwn(dest, live) ? (await gate(live)).loss : undefined;
    });
    return losses.some((loss) => loss && (loss.data.length > 0 || loss.stopsWorkload));
  });

  return async (live) => {
    const { objection, loss } = await gate(live);
    if (objection?.kind === 'keep' || live.metadata.deletionTimestamp) return objection;
    const successor = await successorObjection(live, loss.data.length > 0);
    if (successor?.kind === 'wait') return successor;
    if (confirmed(live)) return objection;
    return ((await wipesOut()) ? WIPE_OUT : undefined) ?? successor ?? objection;
  };
}
