import { timestamp } from '../formats/duration.ts';
import type { Application } from '../model/application.ts';
import { Annotation } from '../model/names.ts';
import { parseSigned } from '../model/signed.ts';

/**
 * A hold suspends automated syncs, self-heals and rollouts of an app while someone edits its resources by
 * hand.
 */
export interface AppHold {
  readonly by: string;
  readonly reason: string;
  /** Undefined if the annotation has no valid end time. The hold then lasts until someone removes it. */
  readonly untilMs: number | undefined;
  /** For example, `Held by alice until 2030-01-01T10:00:00Z: raising the pool size`. */
  readonly message: string;
}

/** The app's hold, unless it has ended. */
export function holdOf({ metadata }: Pick<Application, 'metadata'>, nowMs: number): AppHold | undefined {
  const text = metadata.annotations?.[Annotation.hold];
  if (text === undefined) return undefined;
  const { by, subject, reason } = parseSigned(text);
  const untilMs = /^\d{4}-/.test(subject) ? Date.parse(subject) : NaN;
  if (Number.isNaN(untilMs)) {
    const message = `Held, because the annotation ${Annotation.hold} has no valid end time: set it with "tiphys app hold"`;
    return { by, reason, untilMs: undefined, message };
  }
  const message = `Held by ${by} until ${timestamp(untilMs)}: ${reason}`;
  return nowMs < untilMs ? { by, reason, untilMs, message } : undefined;
}
