import { Hono } from 'hono';
import { collectDefaultMetrics, Counter, Gauge, Histogram, Registry } from 'prom-client';
import type { Told } from '../../engine/events/rules/entries.ts';
import { ENDINGS } from '../../engine/events/rules/of-operation.ts';
import { isApp } from '../../engine/events/rules/outbox.ts';
import type { Meters } from '../../engine/events/stream.ts';
import type { Backlog } from '../../engine/notifications/ledger.ts';
import { createEventMetrics } from '../events/metrics.ts';
import { isAutomated } from '../../engine/refresh/rules/auto-sync.ts';
import { projectNameOf } from '../../model/names.ts';
import type { Application } from '../../model/application.ts';
import { hideUrlCredentials } from '../../messages/errors.ts';
import { hasOperation, sourcesOf } from '../../model/target.ts';
import type { Fleet } from '../triggers/fleet.ts';

const APP_LABELS = ['namespace', 'name', 'project'];

function labelsOf({ metadata, spec }: Application): Record<string, string> {
  return { namespace: metadata.namespace ?? '', name: metadata.name, project: projectNameOf(spec) };
}

function serverOf(app: Application, fleet: Fleet | undefined): string {
  return hideUrlCredentials(fleet?.clusterNamedBy(app)?.server ?? app.spec.destination.server ?? '');
}

function infoOf(app: Application, fleet: Fleet): Record<string, string> {
  return {
    ...labelsOf(app),
    autosync_enabled: String(isAutomated(app)),
    repo: hideUrlCredentials(sourcesOf(app.spec)[0]?.repoURL ?? '')
      .toLowerCase()
      .replace(/\.git$/, ''),
    dest_server: serverOf(app, fleet),
    dest_namespace: app.spec.destination.namespace ?? '',
    sync_status: app.status?.sync?.status ?? 'Unknown',
    health_status: app.status?.health?.status ?? 'Unknown',
    operation: app.metadata.deletionTimestamp ? 'delete' : hasOperation(app) ? 'sync' : '',
  };
}

/**
 * Serves `/metrics` with Argo CD's metric names and labels. Gauges are computed from the watches at each
 * scrape.
 */
export function createMetrics(
  fleetOf: () => Fleet | undefined,
  backlogs: () => readonly Backlog[],
): {
  routes: Hono;
  meters: Meters;
  count: (told: Told) => void;
} {
  const registry = new Registry();
  const registers = [registry];
  const events = createEventMetrics(registry, backlogs);
  // The default sampling of the event loop, every 10 ms, would be most of an idle worker's cost.
  collectDefaultMetrics({ register: registry, eventLoopMonitoringPrecision: 500 });

  function gauge(
    name: string,
    help: string,
    labelNames: string[],
    rows: (fleet: Fleet) => [Record<string, string>, number][],
  ): Gauge {
    return new Gauge({
      name,
      help,
      labelNames,
      registers,
      collect() {
        this.reset();
        const fleet = fleetOf();
        for (const [labels, value] of fleet ? rows(fleet) : []) this.inc(labels, value);
      },
    });
  }

  const infoLabels = [
    'autosync_enabled',
    'repo',
    'dest_server',
    'dest_namespace',
    'sync_status',
    'health_status',
    'operation',
  ];
  gauge('argocd_app_info', 'One series for each Application.', [...APP_LABELS, ...infoLabels], (fleet) =>
    fleet.apps().map((app) => [infoOf(app, fleet), 1]),
  );
  gauge(
    'argocd_app_condition',
    "An Application's conditions, counted by type.",
    [...APP_LABELS, 'condition'],
    (fleet) =>
      fleet
        .apps()
        .flatMap((app) =>
          (app.status?.conditions ?? []).map(({ type }): [Record<string, string>, number] => [
            { ...labelsOf(app), condition: type },
            1,
          ]),
        ),
  );
  gauge(
    'argocd_cluster_connection_status',
    '1 while the watches of a destination cluster get answers.',
    ['server'],
    (fleet) =>
      [...fleet.reachable].map(([server, answers]) => [
        { server: hideUrlCredentials(server) },
        Number(answers),
      ]),
  );
  const syncs = new Counter({
    name: 'argocd_app_sync_total',
    help: 'Syncs that this worker ended.',
    labelNames: [...APP_LABELS, 'dest_server', 'phase', 'dry_run'],
    registers,
  });
  const syncSeconds = new Counter({
    name: 'argocd_app_sync_duration_seconds_total',
    help: 'Total duration of the syncs that this worker ended.',
    labelNames: [...APP_LABELS, 'dest_server'],
    registers,
  });
  const refreshes = new Histogram({
    name: 'argocd_app_reconcile',
    help: 'Seconds from reading an Application to writing its status.',
    labelNames: ['namespace', 'dest_server'],
    buckets: [0.25, 0.5, 1, 2, 4, 8, 16],
    registers,
  });

  return {
    routes: new Hono().get('/metrics', async (context) =>
      context.body(await registry.metrics(), 200, { 'content-type': registry.contentType }),
    ),
    meters: {
      delivered: events.delivered,
      refreshed: (app, server, seconds) =>
        refreshes.observe(
          { namespace: app.metadata.namespace ?? '', dest_server: hideUrlCredentials(server) },
          seconds,
        ),
    },
    count(told) {
      events.count(told);
      const { subject, event } = told;
      if (!isApp(subject) || !ENDINGS.includes(event.action)) return;
      const { startedAt = '', finishedAt = '' } = event.moment?.operation ?? {};
      const labels = { ...labelsOf(subject), dest_server: serverOf(subject, fleetOf()) };
      syncs.inc({ ...labels, phase: event.outcome, dry_run: String(event.action === 'dry-run') });
      syncSeconds.inc(labels, Math.max(Date.parse(finishedAt) - Date.parse(startedAt) || 0, 0) / 1000);
    },
  };
}
