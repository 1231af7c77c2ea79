import { isForbidden } from '../kube/errors.ts';
import { Kind } from '../kube/kinds.ts';
import type { KubeClient } from '../kube/types.ts';
import { isArgoCdControllerPod } from '../model/argocd-controllers.ts';
import type { Logger } from '../messages/logger.ts';
import { mirror } from '../kube/mirror.ts';
import type { Readiness } from '../messages/readiness.ts';

export const WAITING_FOR_ARGO_CD = "Argo CD's controllers to stop";

/** Two controllers of the same Applications would undo each other's work, and run each hook twice. */
export interface ArgoCdGuard {
  /** Throws while one of Argo CD's controllers runs. */
  readonly beforeWrite: () => void;
  /** Starts watching the namespace's pods, and resolves once no controller runs. */
  untilClear(client: KubeClient, namespace: string): Promise<void>;
}

export function createArgoCdGuard(readiness: Readiness, logger: Logger): ArgoCdGuard {
  const running = new Set<string>();
  const cause = (): string | undefined =>
    running.size > 0
      ? `Argo CD's controller is running in this namespace (pod ${[...running].join(', ')}), so this worker writes nothing: scale it to 0, or use --observe`
      : undefined;
  return {
    beforeWrite() {
      if (running.size > 0) throw new Error(cause());
    },
    untilClear: (client, namespace) =>
      new Promise((resolve) => {
        let isListed = false;
        const review = (): void => {
          readiness.set(WAITING_FOR_ARGO_CD, cause());
          if (isListed && running.size === 0) resolve();
        };
        const { listed } = mirror(client, Kind.pod, {
          namespace,
          keep: (pod) => (isArgoCdControllerPod(pod) ? pod.metadata.name : undefined),
          onChange(before, after) {
            running.delete(before ?? '');
            if (after !== undefined) running.add(after);
            review();
          },
          onBroken(error) {
            if (!isForbidden(error)) return;
            logger.warn({ error: error?.message }, "cannot check whether Argo CD's controller is running");
            resolve();
          },
        });
        void listed.then(() => {
          isListed = true;
          review();
        });
      }),
  };
}
