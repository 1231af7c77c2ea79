import type { Application } from '../../model/application.ts';
import type { ApplicationSet } from '../../model/applicationset.ts';
import { orBackoff } from '../../state/access.ts';
import type { StepContext } from '../context.ts';
import { owningSetName } from '../sets/rules/ownership.ts';
import { findSet } from '../sets/store.ts';
import { stepsOf, stepsSelecting } from './rules/steps.ts';

/**
 * Reads the set that rolls out this app, and finds the app's step. Undefined if no rollout step selects the app.
 */
export async function rolloutOfApp(
  context: StepContext,
  app: Application,
): Promise<{ readonly set: ApplicationSet; readonly step: number } | undefined> {
  const [name, namespace = ''] = [owningSetName(app), app.metadata.namespace];
  if (name === undefined) return undefined;
  const set = await orBackoff(`read the ApplicationSet ${name}`, () => findSet(context, { namespace, name }));
  const [step] = set ? stepsSelecting(stepsOf(set), app) : [];
  return set && step !== undefined ? { set, step } : undefined;
}
