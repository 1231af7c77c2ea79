import { boundTo } from '../engine/preview/rules/shown.ts';
import { shortRevisions } from '../messages/phrases.ts';
import type { Application } from '../model/application.ts';
import { describeKey } from '../model/object.ts';
import type { Operation } from '../model/operation.ts';
import { confirm } from '../operate/terminal/confirm.ts';
import { withLocalEngine } from '../operate/local/engine.ts';
import { withOwnRights } from '../operate/local/own-rights.ts';
import { type EffectWithDiff, type LendEngine, previewOperation } from '../operate/local/preview.ts';
import { note } from '../operate/terminal/text.ts';
import type { LiveFlags } from './live-application.ts';
import { printChanges } from './live-diff.ts';

const CHANGES = { create: 'added', delete: 'removed' } as const;

export function ownEngine(flags: LiveFlags): LendEngine {
  return (app, use) => withLocalEngine(flags, (engine) => withOwnRights(engine, { app, home: flags }, use));
}

/**
 * Prints the diffs, then one line per effect. The lines come last so that they are next to the confirmation
 * prompt.
 */
export function printEffects(name: string, effects: readonly EffectWithDiff[]): void {
  const changes = effects.flatMap(({ verb, diff, ...key }) => {
    const change = verb === 'create' || verb === 'delete' ? CHANGES[verb] : ('changed' as const);
    return diff ? [{ ...key, change, diff }] : [];
  });
  if (changes.length > 0) printChanges(name, changes, process.stderr);
  for (const effect of effects)
    note(`${effect.verb.padEnd(8)} ${describeKey(effect)}${effect.note ? `: ${effect.note}` : ''}`);
}

/**
 * Shows what a request would do, and asks for confirmation. Returns a function that binds the request to the
 * plan that was shown.
 */
export async function agreeToRequest(
  name: string,
  app: Application,
  request: Operation,
  flags: LiveFlags & { readonly assumeYes?: boolean },
): Promise<(request: Operation) => Operation> {
  const preview = await previewOperation(ownEngine(flags), app, request);
  printEffects(name, preview.effects);
  const nothing = preview.effects.every(({ verb }) => verb === 'keep') ? 'No resource would change. ' : '';
  if (!flags.assumeYes) await confirm(`${nothing}Sync ${name} to ${shortRevisions(preview.revisions)}?`);
  return (current) => boundTo(current, preview);
}
