import { Annotation } from '../../../model/names.ts';
import { annotationList, type KubeObject } from '../../../model/object.ts';

export type SyncPhase = 'PreSync' | 'Sync' | 'PostSync' | 'SyncFail';
export type DeletePhase = 'PreDelete' | 'PostDelete';
export type HookPhase = SyncPhase | DeletePhase;
export type DeletePolicy = 'BeforeHookCreation' | 'HookSucceeded' | 'HookFailed';

type Annotated = Pick<KubeObject, 'metadata'>;

/** In the order in which they run. */
export const HOOK_PHASES: readonly HookPhase[] = [
  'PreSync',
  'Sync',
  'PostSync',
  'SyncFail',
  'PreDelete',
  'PostDelete',
];
const POLICIES: readonly DeletePolicy[] = ['BeforeHookCreation', 'HookSucceeded', 'HookFailed'];
const MAX_HOOK_NAME_LENGTH = 63;

const HELM_PHASES: ReadonlyMap<string, HookPhase> = new Map([
  ['pre-install', 'PreSync'],
  ['pre-upgrade', 'PreSync'],
  ['post-install', 'PostSync'],
  ['post-upgrade', 'PostSync'],
  ['pre-delete', 'PreDelete'],
  ['post-delete', 'PostDelete'],
]);

const HELM_POLICIES: ReadonlyMap<string, DeletePolicy> = new Map([
  ['before-hook-creation', 'BeforeHookCreation'],
  ['hook-succeeded', 'HookSucceeded'],
  ['hook-failed', 'HookFailed'],
]);

/** The phases in which a hook runs. Helm's annotation counts only where Argo CD's names none. */
export function hookPhases(object: Annotated): readonly HookPhase[] {
  const named = annotationList(object, Annotation.hook);
  const own = HOOK_PHASES.filter((phase) => named.includes(phase));
  if (own.length > 0 || named.includes('Skip')) return own;
  return [
    ...new Set(annotationList(object, Annotation.helmHook).flatMap((name) => HELM_PHASES.get(name) ?? [])),
  ];
}

/** Whether an object is marked `hook: Skip`. Such an object is never applied, compared or pruned. */
export function isSkipped(object: Annotated): boolean {
  return annotationList(object, Annotation.hook).includes('Skip') && hookPhases(object).length === 0;
}

/** Whether an object is a hook. This includes hooks that Tiphys never runs, such as Helm tests. */
export function isHook(object: Annotated): boolean {
  const annotations = object.metadata.annotations ?? {};
  if (annotations[Annotation.hook] !== undefined) return !isSkipped(object);
  return annotations[Annotation.helmHook] !== undefined && annotations[Annotation.helmHook] !== 'crd-install';
}

export function deletePolicies(object: Annotated): readonly DeletePolicy[] {
  const named = annotationList(object, Annotation.hookDeletePolicy);
  const policies = [
    ...POLICIES.filter((policy) => named.includes(policy)),
    ...annotationList(object, Annotation.helmHookDeletePolicy).flatMap(
      (name) => HELM_POLICIES.get(name) ?? [],
    ),
  ];
  return policies.length > 0 ? policies : ['BeforeHookCreation'];
}

export function waveOf(object: Annotated): number {
  const annotations = object.metadata.annotations ?? {};
  const wave = [annotations[Annotation.syncWave], annotations[Annotation.helmHookWeight]].find((text) =>
    /^[+-]?\d{1,15}$/.test(text ?? ''),
  );
  return Number(wave ?? 0) || 0;
}

/** The name for a `generateName` hook. It is deterministic, so that a repeated step finds the hook that it created. */
export function hookName(
  generateName: string,
  revision: string,
  phase: HookPhase,
  attemptTag: string,
): string {
  const shortRevision = revision
    .replace(/^sha256:/, '')
    .slice(0, 7)
    .replace(/[^a-zA-Z0-9]/g, '-');
  const suffix = [shortRevision, phase, attemptTag]
    .filter((part) => part !== '')
    .join('-')
    .toLowerCase();
  const room = MAX_HOOK_NAME_LENGTH - generateName.length;
  // A Job's name becomes a label value, which has at most 63 characters. Shorten the suffix before the prefix, so
  // that two hooks with long prefixes still get different names.
  if (suffix.length <= room) return generateName + suffix;
  const tail = suffix.slice(-Math.max(room, attemptTag.length)).replace(/^-+/, '');
  return generateName.slice(0, MAX_HOOK_NAME_LENGTH - tail.length) + tail;
}
