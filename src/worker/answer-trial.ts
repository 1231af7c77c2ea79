import { WAITING_FOR_ARGO_CD } from '../argocd/guard.ts';
import { inherit } from '../argocd/parameters/inherit.ts';
import { learnParameters } from '../argocd/parameters/learn.ts';
import { type TrialKey, trialRef } from '../argocd/trial-request.ts';
import { createDependencies, refuseWrite } from '../engine/create.ts';
import { standaloneContext } from '../engine/context.ts';
import { textAt } from '../formats/fields.ts';
import type { KubeClient } from '../kube/types.ts';
import { messageOf } from '../messages/errors.ts';
import type { Logger } from '../messages/logger.ts';
import type { Readiness } from '../messages/readiness.ts';
import type { KubeObject } from '../model/object.ts';
import { repeat } from './repeat.ts';
import { temporalMessage } from './temporal/client.ts';
import type { TemporalLink } from './temporal/link.ts';
import type { WorkerOptions } from './options.ts';

const LOOK_MS = 1000;

interface Surroundings {
  readonly home: KubeClient;
  readonly temporal: TemporalLink;
  readonly readiness: Readiness;
  readonly logger: Logger;
}

async function answerOf(
  flags: WorkerOptions,
  request: KubeObject,
  { home, temporal, readiness, logger }: Surroundings,
): Promise<[TrialKey, string]> {
  const problems = readiness.problems();
  if (problems.length !== 1 || !problems[0]?.includes(WAITING_FOR_ARGO_CD))
    return ['waiting', problems.join('; ') || 'starting'];
  try {
    await temporal.check();
  } catch (error) {
    return ['waiting', `waiting for Temporal: ${temporalMessage(error)}`];
  }
  const options = inherit(flags, await learnParameters(home, flags.namespace));
  const dependencies = createDependencies(options, { connection: home, logger, beforeWrite: refuseWrite });
  const ignore = JSON.parse(textAt(request, 'data', 'ignore') || '[]') as string[];
  const { tryOut } = await import('./trial.ts');
  return [
    'tried',
    JSON.stringify(
      await tryOut(standaloneContext(dependencies), options, ignore).finally(() =>
        dependencies.clusters.close(),
      ),
    ),
  ];
}

/** Until the signal aborts, tells `tiphys install --take-over` whether this worker could do Argo CD's work. */
export function answerTrials(
  flags: WorkerOptions,
  surroundings: Surroundings,
  signal: AbortSignal,
): Promise<void> {
  const { home, readiness, logger } = surroundings;
  const ref = trialRef(flags.namespace);
  async function look(): Promise<void> {
    // A worker that is waiting for nothing has already taken over, so it does not look for a trial request.
    if (readiness.problems().length === 0) return;
    const request = await home.get(ref).catch(() => undefined);
    if (request === undefined || textAt(request, 'data', 'tried')) return;
    const [key, answer] = await answerOf(flags, request, surroundings).catch(
      (error: unknown) => ['waiting', messageOf(error)] as const,
    );
    // The UID is a precondition, so that the answer to one request is never written to the next.
    const patch = { metadata: { uid: request.metadata.uid }, data: { [key]: answer } };
    if (answer !== textAt(request, 'data', key)) await home.patch(ref, 'merge', patch);
  }
  return repeat(LOOK_MS, signal, () =>
    look().catch((error: unknown) =>
      logger.warn({ error: messageOf(error) }, 'cannot answer tiphys install --take-over'),
    ),
  );
}
