import {
  canRollOut,
  hasFailed,
  hasGenerator,
  wakesForApp,
  wakesForSet,
  type SetWakes,
} from '../../engine/sets/rules/wakes.ts';
import { effectiveSet } from '../../engine/sets/rules/dormant.ts';
import { recordOf } from '../../engine/sets/rules/record.ts';
import { UnknownKindError } from '../../kube/errors.ts';
import { Kind } from '../../kube/kinds.ts';
import type { KindRef } from '../../kube/types.ts';
import type { ApplicationSet } from '../../model/applicationset.ts';
import { Label } from '../../model/names.ts';
import { isEarlierVersion, keyOf } from '../../model/object.ts';
import type { SummaryListener } from './summary.ts';
import { type PolledSet, setPoll } from './set-poll.ts';
import { mirror } from '../../kube/mirror.ts';
import type { TriggerOptions } from './options.ts';

/**
 * How long app events are batched for a set. Each pass reads all of the set's apps, so the delay grows with
 * their number to avoid quadratic cost.
 */
const GATHER_MS = { least: 30, perApp: 6 };

export interface SetTriggers {
  readonly onSummary: SummaryListener;
  /** Starts the watches, and resolves when their first lists are complete. */
  watch(serves: (namespace: string | undefined) => boolean): Promise<void>;
  tick(polls: boolean): void;
  wakeAll(reason: string): void;
}

interface Entry extends PolledSet {
  gathered?: SetWakes | undefined;
}

/**
 * Wakes the workflows of ApplicationSets. A set belongs to no destination cluster, so shard 0 serves them
 * all.
 */
export function applicationSetTriggers(options: TriggerOptions): SetTriggers {
  const { dependencies, waker, readiness, signal } = options;
  const home = dependencies.home.scoped({ signal });
  const entries = new Map<string, Entry>();

  function send(set: ApplicationSet, wakes: SetWakes): void {
    for (const kind of ['appset', 'rollout'] as const)
      if (wakes[kind]) waker.wake(kind, keyOf(set), wakes[kind]);
  }

  function generate(entry: PolledSet, reason: string): void {
    entry.askedAt = performance.now();
    send(entry.set, { appset: { reason, checkSource: true } });
  }

  function onSet(before: ApplicationSet | undefined, after: ApplicationSet | undefined): void {
    const set = after ?? before;
    if (set === undefined) return;
    const id = `${set.metadata.namespace}/${set.metadata.name}`;
    const entry = entries.get(id) ?? { askedAt: performance.now() };
    if (after) entries.set(id, Object.assign(entry, { set, requeueAfterMs: recordOf(set)?.requeueAfterMs }));
    else entries.delete(id);
    const isRestored = isEarlierVersion(after?.metadata.resourceVersion, before?.metadata.resourceVersion);
    send(set, wakesForSet(isRestored ? undefined : before, after));
    options.onSet?.(set);
  }

  function gather(entry: Entry, { appset, rollout }: SetWakes): void {
    if (!appset && !rollout) return;
    const { gathered, set } = entry;
    entry.gathered = { appset: gathered?.appset ?? appset, rollout: gathered?.rollout ?? rollout };
    const flush = (): void => {
      send(entry.set, entry.gathered ?? {});
      entry.gathered = undefined;
    };
    if (!gathered)
      setTimeout(flush, GATHER_MS.least + GATHER_MS.perApp * (set.status?.resourcesCount ?? 0)).unref();
  }

  /** Watches a kind. On a change, wakes the sets that have failed and those for which `reads` is true. */
  function follow(
    kind: KindRef,
    labelSelector: string | undefined,
    reads: (set: ApplicationSet) => boolean,
  ): Promise<void> {
    return mirror(home, kind, {
      namespace: dependencies.namespace,
      labelSelector,
      metadataOnly: true,
      keep: ({ metadata }) => metadata,
      onChange(before, after) {
        if (before?.resourceVersion === after?.resourceVersion) return;
        for (const entry of entries.values())
          if (hasFailed(entry.set) || reads(entry.set))
            generate(entry, `${kind.kind} ${(after ?? before)?.name} changed`);
      },
    }).listed;
  }

  function watchSets(serves: (namespace: string | undefined) => boolean): Promise<void> {
    return new Promise((resolve) => {
      const { listed } = mirror(home, Kind.applicationSet, {
        namespace: options.applicationNamespaces.length > 0 ? undefined : dependencies.namespace,
        keep: (object) =>
          serves(object.metadata.namespace)
            ? effectiveSet(object as unknown as ApplicationSet, dependencies.sets.progressiveSyncs)
            : undefined,
        onChange: onSet,
        onBroken(error) {
          // An installation without this CRD still serves its Applications.
          const isAbsent = error instanceof UnknownKindError;
          if (isAbsent)
            dependencies.logger.warn({}, 'the cluster has no ApplicationSet CRD: run tiphys install');
          readiness.set('the watch of ApplicationSet objects', isAbsent ? undefined : error?.message);
          resolve();
        },
      });
      void listed.then(resolve);
    });
  }

  const poll = setPoll(dependencies, signal, generate);
  return {
    tick: (polls) => poll(entries.values(), polls),
    onSummary(before, after) {
      const owners = [before, after].map((app) => app?.set && `${app.metadata.namespace}/${app.set.name}`);
      for (const entry of new Set(owners.map((id) => entries.get(id ?? ''))))
        if (entry) gather(entry, wakesForApp(entry.set, before?.set?.marks, after?.set?.marks));
    },
    async watch(serves) {
      if (options.shard.index > 0) return;
      await Promise.all([
        follow(Kind.secret, `${Label.secretType}=cluster`, (set) =>
          hasGenerator(set, 'clusters', 'clusterDecisionResource'),
        ),
        follow(Kind.project, undefined, () => false),
      ]);
      await watchSets(serves);
    },
    wakeAll(reason) {
      for (const { set } of entries.values())
        send(set, {
          appset: { reason, checkSource: true },
          rollout: canRollOut(set) ? { reason } : undefined,
        });
    },
  };
}
