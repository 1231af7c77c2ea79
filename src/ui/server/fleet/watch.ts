import { Kind } from '../../../kube/kinds.ts';
import type { Application } from '../../../model/application.ts';
import type { ApplicationSet } from '../../../model/applicationset.ts';
import { isOfInstallation } from '../../../operate/apps.ts';
import type { Installation } from '../../../operate/installation.ts';
import { rolloutOf, setOf } from '../../../operate/sets.ts';
import { type HeadlineFacts, headlineOf } from '../../../operate/why/headline.ts';
import type { FleetRow, Problem, RolloutView } from '../../api.ts';
import { fleetRow, idOf } from '../rows.ts';
import { type Feed, feed } from './feed.ts';
import { createPulse } from './pulse.ts';

/** Headlines also change with time: an app that stays busy for long counts as stalled. */
const JUDGE_AGAIN_MS = 30_000;

export interface WatchedApp {
  /** From the status alone. */
  readonly row: FleetRow;
  /** Undefined for an app that is fine, to save memory: its row changes only with a watch event. */
  readonly app: Application | undefined;
}

/** What one run of the watches has seen, by `NAMESPACE/NAME`. */
interface Seen {
  readonly apps: Map<string, WatchedApp>;
  readonly rollouts: Map<string | undefined, RolloutView>;
  readonly feeds: { readonly apps: Feed; readonly sets: Feed };
  /** Recomputes the rows that time or a changed rollout may have outdated. */
  catchUp(): void;
  stop(): void;
}

export interface Snapshot extends Pick<Seen, 'apps' | 'rollouts' | 'feeds'> {
  readonly problem: Problem | undefined;
  readonly staleness: string | undefined;
}

/** The one watch of apps and sets that everyone's pages are fed from. */
export interface FleetWatch {
  snapshot(): Snapshot;
  rolloutOf(app: Application): RolloutView | undefined;
}

function startWatches(whole: Installation): Seen {
  const stopping = new AbortController();
  const signal = AbortSignal.any([whole.signal, stopping.signal]);
  const installation = { ...whole, signal, client: whole.client.scoped({ signal }) };
  const [apps, rollouts]: [Seen['apps'], Seen['rollouts']] = [new Map(), new Map()];
  const movedSets = new Set<string | undefined>();
  let judgedMs = Date.now();

  function put(app: Application): void {
    const facts: HeadlineFacts = { app, rollout: rollouts.get(setOf(app)), nowMs: Date.now() };
    const row = fleetRow(installation, app, headlineOf(facts));
    apps.set(row.id, { row, app: row.urgency === 'fine' ? undefined : app });
  }

  const feeds = {
    apps: feed<string>(installation, [Kind.application, 'applications'], {
      keep(object) {
        const app = object as Application;
        if (!isOfInstallation(installation, app)) return undefined;
        put({ ...app, metadata: { ...app.metadata, managedFields: undefined } });
        return idOf(app);
      },
      onChange: (before, after) => before && !after && apps.delete(before),
    }),
    sets: feed<RolloutView>(installation, [Kind.applicationSet, 'applicationsets'], {
      keep: (set) => rolloutOf(set as ApplicationSet),
      onChange(before, after) {
        if (before) rollouts.delete(idOf({ metadata: before }));
        if (after) rollouts.set(idOf({ metadata: after }), after);
        for (const view of [before, after]) if (view) movedSets.add(idOf({ metadata: view }));
      },
    }),
  };
  return {
    apps,
    rollouts,
    feeds,
    catchUp() {
      const isDue = Date.now() - judgedMs > JUDGE_AGAIN_MS;
      for (const { app } of apps.values()) if (app && (isDue || movedSets.has(setOf(app)))) put(app);
      if (isDue) judgedMs = Date.now();
      movedSets.clear();
    },
    stop: () => stopping.abort(),
  };
}

export function watchFleet(installation: Installation): FleetWatch {
  let shown = startWatches(installation);
  let next: Seen | undefined;
  // After an outage a watch may hang on a dead connection. The old state is shown, marked as old, until a new list is complete.
  const pulse = createPulse(installation, () => {
    next?.stop();
    next = startWatches(installation);
  });
  return {
    rolloutOf: (app) => shown.rollouts.get(setOf(app)),
    snapshot() {
      if (next?.feeds.apps.listed && (next.feeds.sets.listed || next.feeds.sets.problem)) {
        shown.stop();
        [shown, next] = [next, undefined];
      }
      shown.catchUp();
      const { problem, staleness } = pulse();
      const relisting: Problem = {
        kind: 'unreachable',
        message: 'the cluster is back, and is being read again',
      };
      const ofWatch = next ? (next.feeds.apps.problem ?? relisting) : shown.feeds.apps.problem;
      return { ...shown, problem: problem ?? ofWatch, staleness };
    },
  };
}
