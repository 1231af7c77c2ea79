import { isRecord } from '../formats/fields.ts';
import type { KubeObject } from '../model/object.ts';
import { childOf } from './difference.ts';
import { lastAppliedOf } from './last-applied.ts';
import { serverAppliedPart } from './managed-fields.ts';
import type { Change } from './plan.ts';

const UNSTORED = Symbol('applied, and not stored');

function overlay(wanted: unknown, live: unknown, applied: readonly unknown[]): unknown {
  const at = (step: string | number): unknown =>
    overlay(
      childOf(wanted, step),
      childOf(live, step),
      applied.map((earlier) => childOf(earlier, step)),
    );
  if (wanted === undefined)
    return applied.some((value) => value !== undefined && value !== null) ? undefined : live;
  if (wanted === null) return applied.includes(null) ? live : undefined;
  // In most fields, built-in kinds do not store `false`, 0 or an empty string.
  if (!wanted && live === undefined && (applied.includes(wanted) || applied.includes(UNSTORED)))
    return undefined;
  if (Array.isArray(wanted)) {
    // An empty list is often not stored.
    if (wanted.length === 0 && (live === undefined || live === null)) return live;
    return Array.isArray(live) && live.length === wanted.length
      ? wanted.map((_, index) => at(index))
      : wanted;
  }
  if (!isRecord(wanted) || !isRecord(live)) return wanted;
  const fields = Object.keys({ ...live, ...wanted }).map((key) => [key, at(key)]);
  return Object.fromEntries(fields.filter(([, value]) => value !== undefined));
}

/**
 * Predicts the live object after an apply, for when a dry run is not possible. Fields that the server added are kept,
 * also inside list items, so that defaults do not show as differences.
 */
export function predicted({ target, live }: Change): KubeObject {
  return overlay(target, live, [lastAppliedOf(live), serverAppliedPart(live, UNSTORED)]) as KubeObject;
}
