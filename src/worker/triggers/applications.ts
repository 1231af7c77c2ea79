import { comparedRevisions, wakeForChange } from '../../engine/refresh/rules/app-events.ts';
import { dependenciesOf } from '../../engine/refresh/rules/dependencies.ts';
import { settledOf } from '../../engine/refresh/rules/settled.ts';
import { isRunning } from '../../state/operation.ts';
import type { Application } from '../../model/application.ts';
import { revisionsOf } from '../../model/target.ts';
import { type Fleet, nameOfApp } from './fleet.ts';
import type { AppSummary, SummaryListener } from './summary.ts';

/**
 * Called for each change to an app of this shard. An app that moves appears created in one shard and deleted
 * in the other.
 */
export type AppListener = (before: Application | undefined, after: Application | undefined) => void;

const GONE = { reason: 'the Application is gone' };

/** Wakes an app when someone changes it, and wakes its dependents when its readiness changes. */
export function applicationTriggers(
  fleet: Fleet,
  controllerNamespace: string,
  checkFingerprint: (app: Application) => void,
): { readonly onApp: AppListener; readonly onSummary: SummaryListener } {
  const dependents = new Map<string, Set<string>>();
  const namesOf = (app: Application | undefined): string[] =>
    app ? dependenciesOf(app).map(({ namespace, name }) => `${namespace}/${name}`) : [];

  function wakeDependents(app: AppSummary): void {
    for (const name of dependents.get(nameOfApp(app)) ?? []) {
      const dependent = fleet.known.apps.get(name);
      if (dependent)
        fleet.wake(dependent, { reason: `its dependency ${app.metadata.name} changed`, checkSource: true });
    }
  }

  const onSummary: SummaryListener = (before, after) => {
    const app = after ?? before;
    if (app && before?.readiness !== after?.readiness) wakeDependents(app);
    if (app && !after && app.metadata.namespace !== controllerNamespace) fleet.refresh(app, GONE);
  };

  const onApp: AppListener = (before, after) => {
    const app = after ?? before;
    if (app === undefined) return;
    const name = nameOfApp(app);
    for (const dependency of namesOf(before)) {
      dependents.get(dependency)?.delete(name);
      if (dependents.get(dependency)?.size === 0) dependents.delete(dependency);
    }
    for (const dependency of namesOf(after))
      dependents.set(dependency, (dependents.get(dependency) ?? new Set()).add(name));

    const hasMoved = revisionsOf(before?.status?.sync).join() !== revisionsOf(after?.status?.sync).join();
    if (hasMoved && fleet.upToDate.delete(name) && after)
      fleet.refresh(after, {
        reason: 'its revision changed after its repository was checked',
        checkSource: true,
      });

    if (after === undefined) {
      if (isRunning(app.status?.operationState) && !fleet.known.summaries.has(name)) fleet.nudge(app, GONE);
      return;
    }
    if (before === undefined && settledOf(after)) return checkFingerprint(after);
    const wake = wakeForChange(before, after);
    // A deletion that has only just begun has no finalization to wake yet.
    const onlyRefresh =
      before?.metadata.deletionTimestamp === undefined && !isRunning(after.status?.operationState);
    if (wake) fleet[onlyRefresh ? 'refresh' : 'wake'](after, wake);
    else if (
      isRunning(before?.status?.operationState) &&
      comparedRevisions(before) !== comparedRevisions(after)
    )
      fleet.nudge(after, { reason: 'a newer revision was found' });
  };

  return { onApp, onSummary };
}
