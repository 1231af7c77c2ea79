import { untilAborted } from '../concurrency/until-aborted.ts';
import { isForbidden } from '../kube/errors.ts';
import type { KubeClient } from '../kube/types.ts';
import { messageOf } from '../messages/errors.ts';
import type { Logger } from '../messages/logger.ts';
import type { Readiness } from '../messages/readiness.ts';
import type { ArgoCdGuard } from './guard.ts';
import { assertHonoured, inherit, type Inheritable } from './parameters/inherit.ts';
import { keep, KEPT_MAP } from './parameters/kept.ts';
import { learnParameters } from './parameters/learn.ts';

const WHAT = "Argo CD's parameters";

interface Surroundings {
  readonly home: KubeClient;
  readonly guard: ArgoCdGuard;
  readonly readiness: Readiness;
  readonly logger: Logger;
  readonly signal: AbortSignal;
}

/** Waits until Argo CD's controllers have stopped, and gives the worker's options with their settings filled in. */
export async function takeOver<Options extends Inheritable & { readonly namespace: string }>(
  flags: Options,
  { home, guard, readiness, logger, signal }: Surroundings,
): Promise<Options> {
  const { namespace } = flags;
  // Read the parameters while Argo CD still runs. An unsupported one is then reported before the user stops Argo CD, and
  // none is lost if the user stops it by deleting its workloads.
  const first = await readiness.waitFor(WHAT, () => learnParameters(home, namespace));
  assertHonoured(first);
  await untilAborted(guard.untilClear(home, namespace), signal);
  const earlier = first.version === undefined ? undefined : first;
  const learned = await readiness.waitFor(WHAT, () => learnParameters(home, namespace, earlier));
  assertHonoured(learned);
  const options = inherit(flags, learned);
  for (const setting of learned.unknown)
    logger.warn({ setting }, 'Argo CD 3.5 has no such setting: it has no effect');
  await readiness.waitFor(WHAT, () =>
    keep(home, namespace, learned).catch((error: unknown) => {
      if (!isForbidden(error)) throw error;
      logger.warn({ error: messageOf(error) }, `cannot keep Argo CD's parameters in ${KEPT_MAP}`);
    }),
  );
  return options;
}
