import type { Application } from '../../../model/application.ts';
import type { ApplicationSet } from '../../../model/applicationset.ts';
import { nameDigest } from '../../sets/rules/record.ts';
import { type Controls, controlsOf } from './controls.ts';
import { stateOf } from './state.ts';
import { isRolling, stepsOf, stepsSelecting } from './steps.ts';

/** Names the pause, gate or soak that guards a step. A step with none of them behaves as in Argo CD. */
export function guardBefore(controls: Controls, step: number): string | undefined {
  const gate = [...controls.gates].findLast((at) => at <= step);
  const [soak] = [...controls.soakMs].findLast(([at, ms]) => at < step && ms > 0) ?? [];
  if (controls.paused) return 'the pause';
  if (gate !== undefined) return `the gate of step ${gate}`;
  if (soak !== undefined) return `the soak of step ${soak}`;
  return controls.problems.length > 0 ? 'a gate, soak or pause that cannot be read' : undefined;
}

/**
 * The step that deletes a retired app. If no step selects the app, its step may have been removed from the spec
 * too, so it goes with the last step.
 */
export function deletionStep(set: ApplicationSet, app: Application): number {
  return stepsSelecting(stepsOf(set), app)[0] ?? stepsOf(set).length;
}

/** Returns a test of whether a retired app's deletion must still wait for a gate, soak or pause of the rollout. */
export function awaitsTurn(set: ApplicationSet): (app: Application) => boolean {
  if (!isRolling(set)) return () => false;
  const controls = controlsOf(set);
  const deletable = new Set(controls.paused || controls.problems.length > 0 ? [] : stateOf(set)?.deletable);
  return (app) =>
    app.metadata.deletionTimestamp === undefined &&
    guardBefore(controls, deletionStep(set, app)) !== undefined &&
    !deletable.has(nameDigest(app));
}
