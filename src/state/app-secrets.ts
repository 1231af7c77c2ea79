import { isConflict } from '../kube/errors.ts';
import { Kind } from '../kube/kinds.ts';
import { digestOf } from '../formats/digest.ts';
import { ARGO_API_VERSION } from '../model/names.ts';
import type { AppRef, KubeObject, NamespacedName } from '../model/object.ts';
import type { StateAccess } from './access.ts';

const APP_LABEL = 'tiphys.io/application';

function labelOf({ namespace, name }: NamespacedName): string {
  return digestOf([namespace, name]);
}

/**
 * Builds a Secret that holds state for one app. It lives in the controller's namespace, where tenants cannot
 * reach it.
 */
export function appSecret(
  access: StateAccess,
  app: AppRef,
  name: string,
  data: Readonly<Record<string, string>>,
): KubeObject {
  const owner = { apiVersion: ARGO_API_VERSION, kind: 'Application', name: app.name, uid: app.uid };
  return {
    apiVersion: 'v1',
    kind: 'Secret',
    type: 'tiphys.io/state',
    metadata: {
      name,
      namespace: access.namespace,
      labels: { [APP_LABEL]: labelOf(app) },
      // An owner reference cannot cross namespaces. For other apps, the refresh that finds the app gone
      // deletes the Secret.
      ...(app.namespace === access.namespace ? { ownerReferences: [owner] } : {}),
    },
    data,
  };
}

/** Lists the metadata of one app's state Secrets, or of all apps' if `app` is omitted. */
export function listAppSecrets(
  access: Pick<StateAccess, 'home' | 'namespace'>,
  app?: NamespacedName,
): Promise<KubeObject[]> {
  const labelSelector = app ? `${APP_LABEL}=${labelOf(app)}` : APP_LABEL;
  return access.home.list(Kind.secret, { namespace: access.namespace, labelSelector, metadataOnly: true });
}

/** Deletes these Secrets. One that was modified after it was listed is in use again, and is kept. */
export async function removeSecrets(access: StateAccess, secrets: readonly KubeObject[]): Promise<void> {
  await Promise.all(
    secrets.map(({ metadata: { name, uid, resourceVersion } }) =>
      access.home
        .delete({ ...Kind.secret, namespace: access.namespace, name }, { uid, resourceVersion })
        .catch((error: unknown) => {
          if (!isConflict(error)) throw error;
        }),
    ),
  );
}
