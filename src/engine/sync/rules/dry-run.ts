import { keyOf, type KubeObject } from '../../../model/object.ts';
import { isCustomKind } from '../../health/rules/index.ts';
import { isHook } from './hooks.ts';
import { kindDefinedBy, kindText, type Wave } from '../../plan/rules/waves.ts';
import { syncOption } from './sync-options.ts';

/** Why the API server refused a dry run. */
export type DryRunRefusal =
  | 'unknown kind'
  | 'missing namespace'
  /** The object does not match its schema. */
  | 'invalid'
  /** The object changes an immutable field. */
  | 'immutable'
  /** The refusal depends on other objects: admission, a quota, RBAC, or a port or address that is in use. */
  | 'denied';

/** What the sync does before it applies an object. A dry run cannot see the effect of any of this. */
export interface Precedents {
  /** The sync creates or changes the CRD of the object's kind. */
  readonly definesKind: boolean;
  /** An earlier wave runs a hook. */
  readonly hook: boolean;
  /** This wave or an earlier one prunes something. */
  readonly prune: boolean;
  /** An earlier wave changes something. That could be an operator, which may then change anything. */
  readonly earlierWave: boolean;
  /** The sync first changes an admission webhook or policy. */
  readonly changesAdmission: boolean;
  /** The sync changes or prunes something first, or updates another object of this kind in the same wave. */
  readonly anyChange: boolean;
}

/** What applying an object would do. An object whose dry run was refused counts as `creates` or `changes`. */
export type Effect = 'none' | 'creates' | 'changes';

/** The precedents of each object that a plan applies, in the plan's order. */
export function precedentsOf(waves: readonly Wave[], effectOf: (object: KubeObject) => Effect): Precedents[] {
  const changing = waves.flatMap(({ apply }) => apply.filter((object) => effectOf(object) !== 'none'));
  const defined = new Set(changing.flatMap((object) => kindDefinedBy(object) ?? []));
  const done = { hook: false, prune: false, change: false, admission: false };
  return waves.flatMap((wave) => {
    const [earlierWave, hook] = [done.change, done.hook];
    done.prune ||= wave.prune.length > 0;
    const changedOfKind = new Map<string, number>();
    for (const object of wave.apply.filter((each) => effectOf(each) === 'changes'))
      changedOfKind.set(kindText(object), (changedOfKind.get(kindText(object)) ?? 0) + 1);
    let [kind, before] = ['', { ...done }];
    return wave.apply.map((object) => {
      if (kindText(object) !== kind) [kind, before] = [kindText(object), { ...done }];
      const effect = effectOf(object);
      const siblings = (changedOfKind.get(kind) ?? 0) - Number(effect === 'changes');
      done.change ||= effect !== 'none';
      done.hook ||= isHook(object);
      done.admission ||= effect !== 'none' && keyOf(object).group === 'admissionregistration.k8s.io';
      return {
        definesKind: defined.has(kind),
        hook,
        prune: done.prune,
        earlierWave,
        changesAdmission: before.admission,
        anyChange: before.change || done.prune || siblings > 0,
      };
    });
  });
}

/**
 * Whether an earlier part of the sync could remove the cause of a refusal. If so, the refusal does not fail the sync.
 */
export function mayBeFixedFirst(
  refusal: DryRunRefusal,
  object: KubeObject,
  before: Precedents,
  options: readonly string[],
): boolean {
  if (before.definesKind) return true;
  switch (refusal) {
    case 'unknown kind':
      return before.earlierWave || syncOption('SkipDryRunOnMissingResource', options, object) === 'true';
    case 'missing namespace':
      return before.earlierWave;
    case 'invalid':
      // A hook or an operator can upgrade a CRD, but cannot change the schema of a built-in kind.
      return before.changesAdmission || (before.earlierWave && isCustomKind(keyOf(object)));
    case 'immutable':
      return before.hook || before.prune || isHook(object);
    case 'denied':
      return before.anyChange || isHook(object);
  }
}
