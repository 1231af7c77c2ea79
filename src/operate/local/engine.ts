import { inherit } from '../../argocd/parameters/inherit.ts';
import { NOTHING_LEARNED, readKept } from '../../argocd/parameters/kept.ts';
import { type StepContext, standaloneContext } from '../../engine/context.ts';
import {
  createDependencies,
  type EngineOptions,
  type EngineParts,
  refuseWrite,
} from '../../engine/create.ts';
import { clientFromKubeconfig } from '../../kube/connect.ts';
import { isForbidden } from '../../kube/errors.ts';
import { Kind } from '../../kube/kinds.ts';
import { Label } from '../../model/names.ts';
import { createConfiguration } from '../../state/configuration.ts';

export interface LocalEngine extends StepContext {
  /** False for a user who may not list the controller's Secrets. Git then uses the user's own login. */
  readonly readsSecrets: boolean;
}

function unlessForbidden<Result>(call: Promise<Result>): Promise<Result | undefined> {
  return call.catch((error: unknown) => (isForbidden(error) ? undefined : Promise.reject(error as Error)));
}

/** Runs `use` with the worker's engine on this machine, with the worker's settings. The engine cannot write. */
export async function withLocalEngine<Result>(
  flags: EngineOptions & Pick<EngineParts, 'localCheckout' | 'discreet'>,
  use: (engine: LocalEngine) => Promise<Result>,
): Promise<Result> {
  const { namespace, localCheckout, discreet = false } = flags;
  const connection = clientFromKubeconfig(flags.kubeconfig, { context: flags.context });
  try {
    const [kept, secrets] = await Promise.all([
      unlessForbidden(readKept(connection, namespace)),
      unlessForbidden(
        connection.list(Kind.secret, { namespace, labelSelector: Label.secretType, metadataOnly: true }),
      ),
    ]);
    const options = inherit(flags, kept ?? NOTHING_LEARNED);
    const readsSecrets = secrets !== undefined;
    const quiet = (): void => undefined;
    const logger = { debug: quiet, info: quiet, warn: quiet, error: quiet };
    const parts = { connection, logger, beforeWrite: refuseWrite, localCheckout, discreet };
    const engine = createDependencies(options, { ...parts, userGitLogin: !readsSecrets });
    const withoutSecrets = { ...engine.home, list: () => Promise.resolve([]) };
    const { repositories } = readsSecrets
      ? engine.configuration
      : createConfiguration(withoutSecrets, namespace, options.inherited);
    const configuration = { ...engine.configuration, repositories };
    return await use({ ...standaloneContext(engine), configuration, readsSecrets }).finally(() =>
      engine.clusters.close(),
    );
  } finally {
    await connection.close();
  }
}
