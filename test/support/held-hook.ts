import { OUTCOME_ANNOTATION } from '../../src/dev/sandbox/fake-status.ts';
import type { App } from './app.ts';
import type { World } from './world.ts';

/** A hook that runs until `endHook` is called. */
export function heldHook(name: string, phase = 'PreSync') {
  const annotations = { 'argocd.argoproj.io/hook': phase, [OUTCOME_ANNOTATION]: 'hold' };
  const spec = { restartPolicy: 'Never', containers: [{ name: 'main', image: 'example/hook:1' }] };
  return { apiVersion: 'v1', kind: 'Pod', metadata: { name, annotations }, spec };
}

export function endHook(world: World, app: App, name: string) {
  return world.patch('Pod', name, { metadata: { annotations: { [OUTCOME_ANNOTATION]: null } } }, app.target);
}

/** Gives the app's sync or finalization once it waits on a timer, with no task under way. */
export async function untilWaiting(world: World, app: App, kind: 'sync' | 'finalize' = 'sync') {
  const handle = world.temporal.workflow.getHandle(`${kind}/${world.namespace}/${app.name}`);
  await world.until(
    `the ${kind} of ${app.name} waits`,
    () => handle.fetchHistory(),
    ({ events }) => events!.slice(-3).some((event) => event.timerStartedEventAttributes),
  );
  return handle;
}
