import { setTimeout as sleep } from 'node:timers/promises';
import { type StepContext, standaloneContext } from '../engine/context.ts';
import { permittedCluster } from '../engine/destination/resolve.ts';
import { eachOf } from '../engine/destination/live.ts';
import { comparedRecord } from '../engine/refresh/compared-record.ts';
import { assess, type Assessed } from '../engine/refresh/assess.ts';
import { invalidityOf } from '../engine/refresh/rules/spec.ts';
import { revisionsNow } from '../engine/source/revision.ts';
import { asApplication } from '../state/applications.ts';
import { publicMessage } from '../state/conditions.ts';
import { disagreementsOf } from '../argocd/disagreements.ts';
import { decideNextOperation } from '../engine/refresh/rules/next-operation.ts';
import { clientFromKubeconfig } from '../kube/connect.ts';
import { Kind } from '../kube/kinds.ts';
import type { Application } from '../model/application.ts';
import type { ApplicationSet } from '../model/applicationset.ts';
import type { KubeObject, ObjectMeta } from '../model/object.ts';
import type { KindRef } from '../kube/types.ts';
import { messageOf } from '../messages/errors.ts';
import type { Logger } from '../messages/logger.ts';
import { hasOperation, revisionsOf, sourcesOf, statusMatchesSpec } from '../model/target.ts';
import { assertHonoured, inherit } from '../argocd/parameters/inherit.ts';
import { learnParameters } from '../argocd/parameters/learn.ts';
import { setDifferences } from '../argocd/set-differences.ts';
import { createDependencies, refuseWrite } from '../engine/create.ts';
import { healthRoutes, serve } from './http/server.ts';
import { createReadiness, type Readiness, untilInstalled } from './readiness.ts';
import { DEFAULT_POLL_MS, servesNamespace } from './triggers/options.ts';
import type { WorkerOptions } from './options.ts';

/**
 * Compares an app at the revisions in its status, so that a newer commit does not count as a disagreement.
 */
export async function compareAsRecorded(
  context: StepContext,
  app: Application,
): Promise<{ readonly revisions: readonly string[]; readonly found: Assessed }> {
  const invalid = invalidityOf(app);
  if (invalid) throw new Error(invalid.message);
  const cluster = await permittedCluster(context, app, app.spec.destination, 'recent');
  const compared = statusMatchesSpec(app) ? revisionsOf(app.status?.sync) : [];
  const revisions = await revisionsNow(context, app, sourcesOf(app.spec), compared);
  return {
    revisions,
    found: await assess(context, app, { cluster, revisions, recheck: { checkLive: true } }),
  };
}

async function disagreementsOn(context: StepContext, app: Application): Promise<string[]> {
  try {
    const { revisions, found } = await compareAsRecorded(context, app);
    const { decision } = decideNextOperation({
      ...found,
      app,
      record: await comparedRecord(context, app, revisions, found),
      outOfSync: found.sync === 'OutOfSync',
      nowMs: Date.now(),
      inherited: context.inherited,
    });
    const acts = decision.kind === 'sync' && !hasOperation(app);
    return [
      ...disagreementsOf(app, found),
      ...(acts ? [`Tiphys would start an operation: ${decision.reason}`] : []),
    ];
  } catch (error) {
    context.scope.signal?.throwIfAborted();
    return app.status?.sync?.status === 'Unknown'
      ? []
      : [`Tiphys cannot compare it: ${publicMessage(messageOf(error))}`];
  }
}

export async function listServed(
  context: StepContext,
  kind: KindRef,
  applicationNamespaces: readonly string[],
): Promise<KubeObject[]> {
  const { home, namespace } = context;
  if (!(await home.resourceOf(kind))) return [];
  const objects = await home.list(kind, applicationNamespaces.length > 0 ? {} : { namespace });
  return objects.filter(({ metadata }) =>
    servesNamespace({ applicationNamespaces }, namespace, metadata.namespace),
  );
}

/** Prints one line of JSON for each app and set that differs, and returns how many there were. */
async function observeAll(context: StepContext, applicationNamespaces: readonly string[]): Promise<number> {
  const apps = (await listServed(context, Kind.application, applicationNamespaces)).map(asApplication);
  const sets = (await listServed(
    context,
    Kind.applicationSet,
    applicationNamespaces,
  )) as unknown as ApplicationSet[];
  let differing = 0;
  const report = (field: string, { namespace, name }: ObjectMeta, differences: readonly string[]): void => {
    if (differences.length === 0) return;
    differing++;
    process.stdout.write(`${JSON.stringify({ [field]: `${namespace}/${name}`, differences })}\n`);
  };
  await eachOf(apps, async (app) => report('app', app.metadata, await disagreementsOn(context, app)));
  await eachOf(sets, async (set) => {
    const { harmful, others } = await setDifferences(context, set, apps);
    report('applicationSet', set.metadata, [...others, ...harmful]);
  });
  context.logger.info({ apps: apps.length, sets: sets.length, differing }, 'observed');
  return differing;
}

/**
 * Implements `--observe`: reports where a worker would disagree with the recorded statuses, or would start an
 * operation. It writes nothing and needs no Temporal, so it can run beside Argo CD. Returns the exit code.
 */
export async function observe(
  flags: WorkerOptions & { readonly once?: boolean },
  logger: Logger,
  signal: AbortSignal,
): Promise<number> {
  const { namespace, once, pollInterval = DEFAULT_POLL_MS } = flags;
  const readiness = createReadiness(logger, signal);
  // A single pass is meant for scripts, so it fails at once instead of waiting for a dependency.
  const attempts: Readiness = once ? { ...readiness, waitFor: (_, attempt) => attempt() } : readiness;
  const connection = clientFromKubeconfig(flags.kubeconfig, { context: flags.context }).scoped({ signal });
  const routes = healthRoutes(() => readiness.problems());
  if (!once) logger.info({ address: await serve(routes, flags.listen, signal) }, 'listening');
  await untilInstalled(connection, attempts);
  const learned = await attempts.waitFor("Argo CD's parameters", () =>
    learnParameters(connection, namespace),
  );
  assertHonoured(learned);
  const options = inherit(flags, learned);
  const dependencies = createDependencies(options, { connection, logger, beforeWrite: refuseWrite });
  const context = standaloneContext(dependencies, signal);
  logger.info({ namespace, observing: true }, 'ready');
  for (;;) {
    const differing = await attempts.waitFor('the API server', () =>
      observeAll(context, options.applicationNamespaces),
    );
    if (once || pollInterval === 0) return once && differing > 0 ? 1 : 0;
    await sleep(pollInterval, undefined, { signal });
  }
}
