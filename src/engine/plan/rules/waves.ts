import { compareText } from '../../../formats/compare-text.ts';
import {
  keyOf,
  keyText,
  type KubeObject,
  type ResourceKey,
  splitApiVersion,
  type VersionedKey,
  versionedKeyOf,
} from '../../../model/object.ts';
import { countOf } from '../../../messages/phrases.ts';
import { type HookIdentity, hookTasks } from '../../sync/rules/hook-tasks.ts';
import {
  HOOK_PHASES,
  type HookPhase,
  isHook,
  isSkipped,
  type SyncPhase,
  waveOf,
} from '../../sync/rules/hooks.ts';
import { syncOption } from '../../sync/rules/sync-options.ts';
import { deploysResources } from '../../removal/rules/kinds.ts';

export interface PruneTask extends VersionedKey {
  readonly uid: string;
}

/** The work of one phase and sync wave. A sync first prunes, then applies in order, then waits. */
export interface Wave {
  readonly phase: HookPhase;
  readonly wave: number;
  readonly prune: readonly PruneTask[];
  readonly apply: readonly KubeObject[];
}

export interface SyncPlan {
  readonly waves: readonly Wave[];
  readonly onFailure: readonly Wave[];
}

export interface PlanRequest extends HookIdentity {
  readonly manifests: readonly KubeObject[];
  /** Live resources of the app that the source no longer has. */
  readonly extraneous: readonly KubeObject[];
  readonly options: readonly string[];
  readonly runHooks: boolean;
  /** True if the sync creates an Application or an ApplicationSet, which may be the successor of one that it prunes. */
  readonly addsApps?: boolean;
  readonly selects: (key: ResourceKey) => boolean;
}

// Kinds that others depend on come first. Kinds that are not listed, such as custom resources, come last.
const KIND_ORDER = `Namespace NetworkPolicy ResourceQuota LimitRange PodSecurityPolicy PodDisruptionBudget
  ServiceAccount Secret ConfigMap StorageClass PersistentVolume PersistentVolumeClaim CustomResourceDefinition
  ClusterRole ClusterRoleBinding Role RoleBinding Service DaemonSet Pod ReplicationController ReplicaSet
  Deployment HorizontalPodAutoscaler StatefulSet Job CronJob IngressClass Ingress APIService`.split(/\s+/);

interface Slot {
  readonly phase: HookPhase;
  readonly wave: number;
}
type Task = Slot & ({ readonly object: KubeObject } | { readonly prune: PruneTask });

/** The group and kind that a CRD defines, as `keyText` writes them. */
export function kindDefinedBy(object: KubeObject): string | undefined {
  if (object.kind !== 'CustomResourceDefinition') return undefined;
  const spec = object['spec'] as { group?: string; names?: { kind?: string } } | undefined;
  return keyText({ group: spec?.group, kind: spec?.names?.kind });
}

export function kindText(object: KubeObject): string {
  return keyText({ group: splitApiVersion(object.apiVersion).group, kind: object.kind });
}

function compareSlots(a: Slot, b: Slot): number {
  return HOOK_PHASES.indexOf(a.phase) - HOOK_PHASES.indexOf(b.phase) || a.wave - b.wave;
}

function compareObjects(a: KubeObject, b: KubeObject): number {
  const rank = (object: KubeObject): number => KIND_ORDER.indexOf(object.kind) + 1 || KIND_ORDER.length + 1;
  return rank(a) - rank(b) || compareText(a.kind, b.kind) || compareText(a.metadata.name, b.metadata.name);
}

/**
 * Assigns prunes to waves, in the reverse of their own wave order. Two groups are pruned after everything else in the
 * Sync phase: resources with `PruneLast=true`, and apps that may have a successor, which must exist first.
 */
function pruneTasks(
  extraneous: readonly KubeObject[],
  { options, addsApps }: PlanRequest,
  others: readonly Task[],
): Task[] {
  const waves = [...new Set(extraneous.map(waveOf))].toSorted((a, b) => a - b);
  const syncWaves = others.filter((task) => task.phase === 'Sync').map((task) => task.wave);
  const last = [...syncWaves, ...waves].reduce((a, b) => Math.max(a, b), 0) + 1;
  return extraneous.map((live) => {
    const rank = waves.length - 1 - waves.indexOf(waveOf(live));
    const isLast =
      syncOption('PruneLast', options, live) === 'true' || (addsApps && deploysResources(keyOf(live)));
    const wave = isLast ? last + rank : (waves[rank] ?? 0);
    return { phase: 'Sync', wave, prune: { ...versionedKeyOf(live), uid: live.metadata.uid ?? '' } };
  });
}

/** Moves a namespace or CRD up to the first wave that needs it. */
function withPrerequisitesFirst(tasks: readonly Task[]): Task[] {
  const firstUse = new Map<string, Slot>();
  for (const task of tasks.toSorted(compareSlots)) {
    if (!('object' in task)) continue;
    for (const need of [kindText(task.object), `namespace ${task.object.metadata.namespace}`]) {
      if (!firstUse.has(need)) firstUse.set(need, task);
    }
  }
  return tasks.map((task) => {
    if (!('object' in task) || isHook(task.object)) return task;
    const { object } = task;
    const use = firstUse.get(
      object.kind === 'Namespace' ? `namespace ${object.metadata.name}` : (kindDefinedBy(object) ?? ''),
    );
    return use !== undefined && compareSlots(use, task) < 0
      ? { ...task, phase: use.phase, wave: use.wave }
      : task;
  });
}

function intoWaves(tasks: readonly Task[]): Wave[] {
  const waves: (Slot & { prune: PruneTask[]; apply: KubeObject[] })[] = [];
  for (const task of tasks.toSorted(compareSlots)) {
    let current = waves.at(-1);
    if (current === undefined || compareSlots(current, task) !== 0) {
      current = { phase: task.phase, wave: task.wave, prune: [], apply: [] };
      waves.push(current);
    }
    if ('object' in task) current.apply.push(task.object);
    else current.prune.push(task.prune);
  }
  return waves.map((wave) => ({ ...wave, apply: wave.apply.toSorted(compareObjects) }));
}

export function planWaves(request: PlanRequest): SyncPlan {
  const syncPhases: readonly SyncPhase[] = ['PreSync', 'Sync', 'PostSync', 'SyncFail'];
  const resources = request.manifests
    .filter((object) => !isHook(object) && !isSkipped(object) && request.selects(keyOf(object)))
    .map((object): Task => ({ phase: 'Sync', wave: waveOf(object), object }));
  const applied = withPrerequisitesFirst([
    ...resources,
    ...hookTasks(request.manifests, request.runHooks ? syncPhases : [], request),
  ]);
  const extraneous = request.extraneous.filter((live) => request.selects(keyOf(live)));
  const waves = intoWaves([...applied, ...pruneTasks(extraneous, request, applied)]);
  return {
    waves: waves.filter((wave) => wave.phase !== 'SyncFail'),
    onFailure: waves.filter((wave) => wave.phase === 'SyncFail'),
  };
}

export function planDeleteHooks(
  manifests: readonly KubeObject[],
  phase: HookPhase,
  identity: HookIdentity,
): Wave[] {
  return intoWaves(hookTasks(manifests, [phase], identity));
}

/** A wave's label, such as `wave 2: 14 resources, 1 to prune`. */
export function describeWave(wave: Wave): string {
  const hooks = wave.apply.filter(isHook).length;
  const parts = [
    wave.apply.length > hooks ? countOf(wave.apply.length - hooks, 'resource') : '',
    hooks > 0 ? countOf(hooks, 'hook') : '',
    wave.prune.length > 0 ? `${wave.prune.length} to prune` : '',
  ];
  return `${wave.phase === 'Sync' ? '' : `${wave.phase} `}wave ${wave.wave}: ${parts.filter((part) => part !== '').join(', ')}`;
}
