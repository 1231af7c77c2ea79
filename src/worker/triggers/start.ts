import { Kind } from '../../kube/kinds.ts';
import { defaultSettings } from '../../state/settings/parse.ts';
import { type AppListener, applicationTriggers } from './applications.ts';
import { attentionTriggers } from './attention.ts';
import { applicationSetTriggers } from './sets.ts';
import { type KnownConfiguration, watchConfiguration } from './configuration.ts';
import { createFingerprints } from './fingerprints.ts';
import { createFleet, type Fleet } from './fleet.ts';
import { wakeForLeftoverPlans } from './leftover-plans.ts';
import { pollOrphans } from './orphan-poll.ts';
import { sourcePoll } from './source-poll.ts';
import { projectTriggers } from './projects.ts';
import { createSweep, SWEEP_MS } from './sweep.ts';
import { syncWindowTriggers } from './sync-windows.ts';
import { markUnanswered } from './unanswered.ts';
import { repeat } from '../repeat.ts';
import { isUnfinished } from '../../engine/refresh/rules/app-events.ts';
import { resourceTriggers } from './resources.ts';
import { createShardShare, type ShareOptions } from './share.ts';
import { DEFAULT_POLL_MS, servesNamespace, type TriggerOptions } from './options.ts';

const TICK_MS = 500;
const MARK_MS = 2000;

export interface Triggers {
  readonly fleet: Fleet;
  /** Reconciles every app, set and project again, without trusting any cache. */
  wakeAll(reason: string): void;
  wakeUnfinished(reason: string): void;
}

/** Starts every watch and timer that wakes a workflow. Resolves when the first lists are complete. */
export async function startTriggers(options: TriggerOptions): Promise<Triggers> {
  const { dependencies, waker, readiness, signal } = options;
  const { namespace, logger } = dependencies;
  const home = dependencies.home.scoped({ signal });
  const known: KnownConfiguration & ShareOptions['known'] = {
    apps: new Map(),
    summaries: new Map(),
    clusters: new Map(),
    projects: new Map(),
    settings: defaultSettings,
  };
  const fleet = createFleet(known, waker, options.shard, namespace);
  const resources = resourceTriggers(dependencies, fleet);
  const checkSyncWindows = syncWindowTriggers(fleet, known.projects);
  const sets = applicationSetTriggers(options);
  const attention = attentionTriggers(fleet, waker);
  const projects = projectTriggers(fleet, known.projects, waker, options.shard.index);
  const fingerprints = createFingerprints(dependencies, fleet, resources);
  const applications = applicationTriggers(fleet, namespace, (app) => void fingerprints.check(app));
  const listeners: readonly AppListener[] = [
    // This listener comes first, so that the app's kinds are watched before its fingerprint is checked.
    resources.onApp,
    applications.onApp,
    ...(options.onApp ? [options.onApp] : []),
    attention.onApp,
  ];
  const onBroken = (kind: string, error: Error | undefined): void =>
    readiness.set(`the watch of ${kind} objects`, error?.message);

  const share = createShardShare({
    home,
    fleet,
    known,
    logger,
    signal,
    onApp: (before, after) => listeners.forEach((listener) => listener(before, after)),
    onSummary: (before, after) =>
      [applications, sets, projects].forEach(({ onSummary }) => onSummary(before, after)),
  });
  const rewatch = (servers?: readonly string[]): void => {
    void share.redivide();
    resources.rewatch(servers);
  };
  const serves = (other: string | undefined): boolean => servesNamespace(options, namespace, other);

  await watchConfiguration({
    home,
    dependencies,
    fleet,
    known,
    rewatch,
    onBroken,
    onProjectChanged: projects.onProject,
  });
  await share.watch({
    namespace: options.applicationNamespaces.length > 0 ? undefined : namespace,
    serves,
    onBroken: (error) => onBroken(Kind.application.kind, error),
  });
  await sets.watch(serves);

  const checkPlans = (): void => void wakeForLeftoverPlans({ ...dependencies, home }, fleet);
  checkPlans();
  void pollOrphans(dependencies, fleet, known.projects, signal);
  void repeat(SWEEP_MS, signal, createSweep(fleet));
  void repeat(SWEEP_MS, signal, () => fingerprints.sweep());
  void repeat(MARK_MS, signal, () => markUnanswered({ ...dependencies, home }, fleet, waker));
  const poll = sourcePoll(dependencies, fleet, signal);
  // Settled apps are not refreshed at start-up, so poll now for commits that arrived while no worker ran.
  poll();
  let polledAt = performance.now();
  const timer = setInterval(() => {
    checkSyncWindows();
    attention.tick();
    const intervalMs = options.pollIntervalMs ?? known.settings.pollIntervalMs ?? DEFAULT_POLL_MS;
    const polls = intervalMs > 0 && performance.now() - polledAt >= intervalMs;
    sets.tick(polls);
    if (!polls) return;
    polledAt = performance.now();
    poll();
    checkPlans();
    resources.wakeUnwatched();
  }, TICK_MS);
  signal.addEventListener('abort', () => {
    clearInterval(timer);
    resources.stop();
  });
  return {
    fleet,
    wakeUnfinished(reason) {
      for (const app of fleet.apps().filter(isUnfinished)) fleet.refresh(app, { reason });
    },
    wakeAll(reason) {
      for (const app of fleet.apps()) fleet.wake(app, { reason, checkSource: true, checkLive: true });
      sets.wakeAll(reason);
      attention.wakeAll();
      projects.wakeAll();
      checkPlans();
    },
  };
}
