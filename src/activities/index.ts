import { generateApplications } from '../engine/sets/generate.ts';
import { inspectApplicationSet } from '../engine/sets/inspect.ts';
import { releaseApplicationSet } from '../engine/sets/delete-set.ts';
import { advanceRollout } from '../engine/rollout/advance.ts';
import { checkRelease } from '../engine/rollout/check-release.ts';
import { type Activity, asActivity } from './as-activity.ts';
import type { Dependencies, Step } from '../engine/context.ts';
import { resolveDestination } from '../engine/destination/resolve.ts';
import { deleteResources } from '../engine/finalize/cascade.ts';
import { letGo, readDeletion, recordDeletionProblem } from '../engine/finalize/deletion.ts';
import { compare } from '../engine/refresh/compare.ts';
import { compareAgain } from '../engine/refresh/compare-again.ts';
import { readApplication } from '../engine/refresh/read-application.ts';
import { advanceRevisions } from '../engine/repository/advance.ts';
import { findReached } from '../engine/repository/find-reached.ts';
import { render } from '../engine/source/render.ts';
import { resolveRevision } from '../engine/source/revision.ts';
import { dryRunSync } from '../engine/sync/dry-run.ts';
import { createNamespace } from '../engine/sync/namespace.ts';
import { readOperation } from '../engine/sync/read-operation.ts';
import { cleanUpDeleteHooks, planDeletePhase, runDeleteHooks } from '../engine/finalize/delete-hooks.ts';
import { resolveDeletionSource } from '../engine/finalize/source.ts';
import { answerRefresh, recordProblem, recordRefreshBackoff } from '../engine/refresh/record-problem.ts';
import { readAttention } from '../engine/refresh/read-attention.ts';
import { releaseProject } from '../engine/project/release.ts';
import { recordSetBackoff } from '../engine/sets/backoff.ts';
import { applyWave } from '../engine/sync/apply-wave.ts';
import { awaitWave } from '../engine/sync/await-wave.ts';
import { endAttempt } from '../engine/sync/end-attempt.ts';
import { abandonHooks, recordBackoff, terminateOperation } from '../engine/sync/interruptions.ts';
import { planSync } from '../engine/plan/plan-sync.ts';
import { deliverNext } from '../engine/notifications/deliver.ts';
import { createSlowServers } from './slow-servers.ts';

const steps = {
  // Shared by refresh and sync.
  resolveDestination,
  resolveRevision,
  render,

  // Push to a repository.
  findReached,
  advanceRevisions,

  // Refresh.
  readApplication,
  compare,
  compareAgain,
  answerRefresh,
  checkRelease,
  recordProblem,
  recordRefreshBackoff,
  readAttention,

  // Sync.
  readOperation,
  planSync,
  dryRunSync,
  createNamespace,
  applyWave,
  awaitWave,
  endAttempt,
  recordBackoff,
  terminateOperation,
  abandonHooks,

  // Finalization.
  readDeletion,
  resolveDeletionSource,
  planDeletePhase,
  runDeleteHooks,
  cleanUpDeleteHooks,
  deleteResources,
  letGo,
  recordDeletionProblem,
  releaseProject,

  // ApplicationSets.
  inspectApplicationSet,
  generateApplications,
  releaseApplicationSet,
  advanceRollout,
  recordSetBackoff,

  // Notifications.
  deliverNext,
};

export type Activities = {
  readonly [Name in keyof typeof steps]: (typeof steps)[Name] extends Step<infer Input, infer Result>
    ? Activity<Input, Result>
    : never;
};

export function createActivities(dependencies: Dependencies): Activities {
  const host = { dependencies, slowServers: createSlowServers() };
  const entries = Object.entries<Step<never, unknown>>(steps).map(([name, step]) => [
    name,
    asActivity(host, step),
  ]);
  return Object.fromEntries(entries) as Activities;
}
