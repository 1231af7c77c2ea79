import { InputError } from '../messages/errors.ts';
import type { KubeObject } from '../model/object.ts';
import { createClient } from './client.ts';
import { endpointOfClusterSecret } from './cluster-config.ts';
import type { Commons } from './commons.ts';
import { endpointOfKubeconfig, podEndpoint } from './kubeconfig.ts';
import type { KubeClient } from './types.ts';

/** Without `path`, uses `$KUBECONFIG`, `~/.kube/config`, or the pod's service account. Connects on first use. */
export function clientFromKubeconfig(path?: string, options: { readonly context?: string } = {}): KubeClient {
  return createClient(endpointOfKubeconfig(path, options.context));
}

/**
 * A client for one of Argo CD's cluster Secrets. If its server is `https://kubernetes.default.svc`, that means the
 * cluster of `home` (as for `clientFromKubeconfig`), or without `home` the one that this pod runs in.
 */
export function clientFromClusterSecret(
  secret: KubeObject,
  home?: { readonly kubeconfig?: string; readonly context?: string },
  commons?: Commons,
): KubeClient {
  const endpoint = endpointOfClusterSecret(secret, () => {
    const found = home === undefined ? podEndpoint() : endpointOfKubeconfig(home.kubeconfig, home.context);
    if (found !== undefined) return found;
    throw new InputError(
      `cluster Secret ${secret.metadata.name} names the in-cluster address, but this process does not run in a pod`,
    );
  });
  return createClient({ ...endpoint, commons });
}
