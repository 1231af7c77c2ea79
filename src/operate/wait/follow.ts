import { skipsReconciling } from '../../engine/refresh/rules/app-events.ts';
import { ConditionType } from '../../state/conditions.ts';
import { Kind } from '../../kube/kinds.ts';
import type { Application } from '../../model/application.ts';
import { InputError, messageOf } from '../../messages/errors.ts';
import { Annotation } from '../../model/names.ts';
import { isHardRefresh } from '../../model/wake.ts';
import { changeApp, shownName } from '../apps.ts';
import type { Installation } from '../installation.ts';
import { createProgress } from '../terminal/progress.ts';
import { statesOf } from './watch.ts';
import { print } from '../terminal/text.ts';

/** A running controller picks up a request well within this time. */
const SLOW_ANSWER_MS = 10_000;

export interface Goal {
  /**
   * Describes what is still awaited, or returns undefined once the goal is reached. Throws if it can no longer
   * be reached.
   */
  readonly awaited: (app: Application) => string | undefined | Promise<string | undefined>;
  /**
   * Runs once the watch has started, so that none of its effects is missed. States from before its write are
   * skipped.
   */
  readonly start?: () => Promise<Application>;
  readonly deletionIsGoal?: boolean;
  readonly quiet?: boolean;
}

function isUnanswered(app: Application): boolean {
  const started = app.status?.operationState !== undefined && !app.status.operationState.finishedAt;
  const asked = app.metadata.annotations?.[Annotation.refresh] !== undefined;
  return asked || app.status === undefined || (app.operation !== undefined && !started);
}

/** Shows an app's progress until it reaches a goal, and returns its final state. */
export async function follow(installation: Installation, app: Application, goal: Goal): Promise<Application> {
  const name = shownName(installation, app);
  const progress = createProgress(name, process.stderr);
  let [latest, start, generation] = [app, goal.start, 0];
  let awaited: string | undefined;
  const slow = setTimeout(() => {
    if (isUnanswered(latest)) progress.say('no worker has answered yet: is one running? (tiphys doctor)');
  }, SLOW_ANSWER_MS);
  try {
    for await (const state of statesOf(installation, Kind.application, app, progress.say)) {
      if (state === undefined) break;
      if (start !== undefined) generation = (await start()).metadata.generation ?? 0;
      const stale = start !== undefined || (state.metadata.generation ?? 0) < generation;
      start = undefined;
      if (stale) continue;
      latest = state;
      awaited = await goal.awaited(state);
      if (awaited === undefined) return state;
      if (!goal.quiet) progress.show(state, awaited);
    }
    if (goal.deletionIsGoal) return latest;
    throw new Error(`${name} was deleted`);
  } catch (error) {
    if (!installation.signal.aborted || awaited === undefined) throw error;
    throw new Error(`${messageOf(installation.signal.reason)}: ${name} ${awaited}`, { cause: error });
  } finally {
    clearTimeout(slow);
    progress.end();
  }
}

/** Refuses a request for an app that workers skip. The request would stay pending, and run unexpectedly later. */
export function requireReconciled(installation: Installation, app: Application): void {
  if (!skipsReconciling(app)) return;
  const name = shownName(installation, app);
  throw new InputError(
    `${name} has the annotation ${Annotation.skipReconcile}, so no worker would act on it`,
  );
}

/** Sets the refresh annotation. The controller removes it when it has compared the app. */
export function askForRefresh(
  installation: Installation,
  app: Application,
  hard = false,
): Promise<Application> {
  return changeApp(installation, app, (current) => {
    requireReconciled(installation, current);
    const type =
      hard || isHardRefresh(current.metadata.annotations?.[Annotation.refresh]) ? 'hard' : 'normal';
    return { metadata: { annotations: { [Annotation.refresh]: type } } };
  });
}

export async function refreshApp(
  installation: Installation,
  app: Application,
  hard = false,
): Promise<Application> {
  return waitForRefresh(installation, await askForRefresh(installation, app, hard));
}

export function waitForRefresh(installation: Installation, app: Application): Promise<Application> {
  return follow(installation, app, {
    awaited: ({ metadata }) => metadata.annotations?.[Annotation.refresh] && 'has not been refreshed',
    quiet: true,
  });
}

export async function waitForDeletion(installation: Installation, app: Application): Promise<void> {
  await follow(installation, app, {
    deletionIsGoal: true,
    awaited: ({ metadata, status }) => {
      if (!metadata.deletionTimestamp) return 'has not been deleted';
      const obstacle = status?.conditions?.find(({ type }) => type === ConditionType.deletion)?.message;
      return `is being deleted${obstacle ? `: ${obstacle}` : ''}`;
    },
  });
  print([`${shownName(installation, app)} is deleted`]);
}
