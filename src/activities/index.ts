import { generateApplications } from './applicationset/generate.ts';
import { inspectApplicationSet } from './applicationset/inspect.ts';
import { releaseApplicationSet } from './applicationset/release.ts';
import { advanceRollout } from './applicationset/rollout.ts';
import { type Activity, asActivity } from './as-activity.ts';
import type { Dependencies, Step } from './dependencies.ts';
import { resolveDestination } from './destination.ts';
import { deleteResources } from './finalize/cascade.ts';
import { cleanUpDeleteHooks, runDeleteHooks } from './finalize/delete-hooks.ts';
import {
  letGo,
  readDeletion,
  recordDeletionProblem,
  resolveDeletionDestination,
} from './finalize/deletion.ts';
import { createLanes } from './lanes.ts';
import { compare } from './refresh/compare.ts';
import { readApplication } from './refresh/read-application.ts';
import { recordProblem } from './refresh/record-problem.ts';
import { render } from './render.ts';
import { resolveRevision } from './revision.ts';
import { concludeAttempt } from './sync/conclude.ts';
import { dryRunSync } from './sync/dry-run.ts';
import { createNamespace } from './sync/namespace.ts';
import { prepareSync } from './sync/prepare.ts';
import { readOperation } from './sync/read-operation.ts';
import { runWave } from './sync/wave.ts';

// Histories record these names: one may be added, never renamed.
const steps = {
  // Shared.
  resolveDestination,
  resolveRevision,
  render,

  // Refresh.
  readApplication,
  compare,
  recordProblem,

  // Sync.
  readOperation,
  prepareSync,
  dryRunSync,
  createNamespace,
  runWave,
  concludeAttempt,

  // Finalization.
  readDeletion,
  resolveDeletionDestination,
  runDeleteHooks,
  cleanUpDeleteHooks,
  deleteResources,
  letGo,
  recordDeletionProblem,

  // ApplicationSets.
  inspectApplicationSet,
  generateApplications,
  releaseApplicationSet,
  advanceRollout,
};

export type Activities = {
  readonly [Name in keyof typeof steps]: (typeof steps)[Name] extends Step<infer Input, infer Result>
    ? Activity<Input, Result>
    : never;
};

export function createActivities(dependencies: Dependencies): Activities {
  const host = { dependencies, lanes: createLanes() };
  const entries = Object.entries<Step<never, unknown>>(steps).map(([name, step]) => [
    name,
    asActivity(host, step),
  ]);
  return Object.fromEntries(entries) as Activities;
}
