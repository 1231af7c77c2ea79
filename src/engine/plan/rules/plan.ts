import { digestOf } from '../../../formats/digest.ts';
import type { Application, IgnoreRule } from '../../../model/application.ts';
import {
  keyOf,
  keyText,
  type KubeObject,
  type ResourceKey,
  type VersionedKey,
  versionedKeyOf,
} from '../../../model/object.ts';
import type { Operation } from '../../../model/operation.ts';
import { isPartial } from '../../../state/operation.ts';
import type { HookIdentity } from '../../sync/rules/hook-tasks.ts';
import { isHook } from '../../sync/rules/hooks.ts';
import { planWaves, type SyncPlan } from './waves.ts';
import { syncOption } from '../../sync/rules/sync-options.ts';
import { deploysResources } from '../../removal/rules/kinds.ts';

/** Everything that one attempt applies and prunes, with its options. A plan never changes once it is made. */
export interface Plan extends SyncPlan {
  readonly revisions: readonly string[];
  readonly options: readonly string[];
  readonly force: boolean;
  readonly prune: boolean;
  readonly ignoreDifferences: readonly IgnoreRule[];
  readonly createsNamespace: boolean;
  /** For a plan that prunes: every resource in the source, including those that a selective sync skips. */
  readonly wanted: readonly VersionedKey[];
  /** For a plan that prunes: the resources that are new to the app, by `keyText`. */
  readonly added?: readonly string[];
  /** The earlier UID of each object that is always recreated. A different live UID shows that the recreate is done. */
  readonly replaces?: Readonly<Record<string, string>>;
}

export interface PlanFacts extends Pick<
  Plan,
  'revisions' | 'options' | 'ignoreDifferences' | 'replaces' | 'added'
> {
  readonly attemptId: string;
  readonly operation: Operation;
  readonly namespace: string;
  readonly manifests: readonly KubeObject[];
  readonly extraneous: readonly KubeObject[];
}

export function hookIdentity(attemptId: string, revisions: readonly string[]): HookIdentity {
  return { attemptId, attemptTag: digestOf(attemptId).slice(0, 8), revision: revisions[0] ?? '' };
}

export function selects({ sync }: Operation, key: ResourceKey): boolean {
  const chosen = sync?.resources ?? [];
  return (
    chosen.length === 0 ||
    chosen.some(
      ({ group = '', kind, name, namespace }) =>
        group === key.group &&
        kind === key.kind &&
        name === key.name &&
        (!namespace || namespace === key.namespace),
    )
  );
}

function forces({ sync }: Operation): boolean {
  return sync?.syncStrategy?.apply?.force === true || sync?.syncStrategy?.hook?.force === true;
}

/** Whether an object has both `Replace=true` and `Force=true`. People use that to rerun a plain Job at every sync. */
export function recreatesAlways({ operation, options }: PlanFacts, object: KubeObject): boolean {
  const has = (name: 'Replace' | 'Force'): boolean => syncOption(name, options, object) === 'true';
  return !isHook(object) && has('Replace') && (has('Force') || forces(operation));
}

export function planAttempt(facts: PlanFacts): Plan {
  const { operation, manifests, extraneous, options, revisions, namespace, ignoreDifferences } = facts;
  const hasNamespace = manifests.some(
    ({ kind, metadata }) => kind === 'Namespace' && metadata.name === namespace,
  );
  return {
    ...planWaves({
      ...hookIdentity(facts.attemptId, revisions),
      manifests,
      extraneous,
      addsApps: manifests
        .map(keyOf)
        .some((key) => deploysResources(key) && facts.added?.includes(keyText(key))),
      options,
      runHooks: !isPartial(operation) && operation.sync?.syncStrategy?.apply === undefined,
      selects: (key) => selects(operation, key),
    }),
    revisions,
    options,
    force: forces(operation),
    replaces: facts.replaces ?? {},
    ...(facts.added && { added: facts.added }),
    prune: operation.sync?.prune === true,
    ignoreDifferences,
    createsNamespace: namespace !== '' && !hasNamespace && syncOption('CreateNamespace', options) === 'true',
    wanted: extraneous.length > 0 ? manifests.filter((object) => !isHook(object)).map(versionedKeyOf) : [],
  };
}

/**
 * Whether a plan need not be stored: any worker can rebuild it from the rendering and the operation's progress, and
 * it is safe to start again from the beginning.
 */
export function isDerivable({ waves, onFailure, wanted, force, options, ignoreDifferences }: Plan): boolean {
  const objects = waves.flatMap((wave) => wave.apply);
  const runsOnce = (object: KubeObject): boolean =>
    isHook(object) || syncOption('Force', options, object) === 'true';
  return (
    waves.length <= 1 &&
    [onFailure, wanted, ignoreDifferences, waves[0]?.prune ?? []].every((list) => list.length === 0) &&
    !force &&
    !objects.some(runsOnce)
  );
}

/**
 * Refuses an automated sync that would prune every resource. The refresh checks this too, but a retry may have moved
 * to a commit that the refresh has not seen.
 */
export function wipeOutRefusal({ spec }: Application, operation: Operation, plan: Plan): string | undefined {
  const prunesAll =
    plan.prune && plan.wanted.length === 0 && plan.waves.some(({ prune }) => prune.length > 0);
  return prunesAll && operation.initiatedBy?.automated && !spec.syncPolicy?.automated?.allowEmpty
    ? 'auto-sync will wipe out all resources (set allowEmpty to permit it)'
    : undefined;
}
