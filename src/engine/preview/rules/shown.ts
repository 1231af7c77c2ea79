import { digestOf } from '../../../formats/digest.ts';
import { OperationInfo } from '../../../model/names.ts';
import { keyText } from '../../../model/object.ts';
import type { Operation, OperationState } from '../../../model/operation.ts';
import { sourcesDigest, sourcesOf } from '../../../model/target.ts';
import { infoOf, withInfo } from '../../../state/operation.ts';
import type { OperationProgress } from '../../../state/progress.ts';
import { destroys, type PlannedEffect } from './effects.ts';

// A request is bound to its preview (G15) by a digest of the preview's target and a short digest of each listed
// effect. The sync may do less than the preview listed, as a retry does, but never more.

/** Allows any apply or hook. It replaces their digests when the preview could not list them. */
const ANY_APPLY = '*';

function tokenOf(effect: PlannedEffect): string {
  return digestOf([effect.verb === 'create' ? 'change' : effect.verb, keyText(effect)]).slice(0, 8);
}

/** A digest of an operation's sources, revisions, destination and options. */
export function targetOfPreview(
  { syncResult }: OperationState,
  { destination, options }: OperationProgress,
  revisions: readonly string[],
): string {
  return digestOf([sourcesDigest(sourcesOf(syncResult)), revisions, destination, options]);
}

export interface Shown {
  readonly target: string;
  readonly effects: readonly PlannedEffect[];
  /** True if `effects` has every deletion, but may lack some applies. */
  readonly partial?: boolean;
}

/** Binds a request to its preview. It also turns off `retry.refresh`, because nobody has previewed a newer commit. */
export function boundTo(request: Operation, { target, effects, partial }: Shown): Operation {
  const tokens = effects
    .filter(({ verb }) => verb !== 'keep')
    // Agreeing to a recreate also allows a change in place.
    .flatMap((effect) =>
      effect.verb === 'recreate' ? [effect, { ...effect, verb: 'change' as const }] : [effect],
    )
    .map(tokenOf);
  const value = [target, ...(partial ? [ANY_APPLY] : []), ...new Set(tokens.toSorted())].join(' ');
  const retry = request.retry && { ...request.retry, refresh: undefined };
  return withInfo({ ...request, retry }, { [OperationInfo.preview]: value });
}

export function shownTarget(operation: Operation): string | undefined {
  return infoOf(operation, OperationInfo.preview)?.split(' ')[0];
}

export function hadPartialPreview(operation: Operation): boolean {
  return infoOf(operation, OperationInfo.preview)?.split(' ').includes(ANY_APPLY) === true;
}

/** The effects that the operation's preview did not list. Empty if the operation had no preview. */
export function notShown(operation: Operation, effects: readonly PlannedEffect[]): PlannedEffect[] {
  const value = infoOf(operation, OperationInfo.preview);
  if (value === undefined) return [];
  const tokens = new Set(value.split(' '));
  const isShown = (effect: PlannedEffect): boolean =>
    effect.verb === 'keep' || tokens.has(tokenOf(effect)) || (tokens.has(ANY_APPLY) && !destroys(effect));
  return effects.filter((effect) => !isShown(effect));
}
