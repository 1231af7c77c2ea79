import type { NamespacedName } from '../../model/object.ts';
import type { StepContext } from '../context.ts';
import { backoffCondition } from './rules/status.ts';
import { appsOf, findSet, writeWithRetry, writeStatus } from './store.ts';

/** Sets a condition that says why the set's workflow is backing off. The next status write clears it. */
export async function recordSetBackoff(
  context: StepContext,
  { message, ...name }: NamespacedName & { readonly message: string },
): Promise<void> {
  const set = await findSet(context, name);
  if (set === undefined) return;
  const update = { owned: await appsOf(context, set), conditions: [backoffCondition(message)] };
  await writeWithRetry(context, set, (now) => writeStatus(context, now, update));
}
