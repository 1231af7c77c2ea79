import { isForbidden } from '../kube/errors.ts';
import type { Application } from '../model/application.ts';
import { Kind } from '../kube/kinds.ts';
import type { KubeClient } from '../kube/types.ts';
import { digestOf } from '../formats/digest.ts';
import { Label } from '../model/names.ts';
import type { KubeObject } from '../model/object.ts';
import { parseSettings } from './settings/parse.ts';
import type { InheritedSettings, Settings } from '../model/settings.ts';
import type { RepositoryAccess } from '../workspace/types.ts';
import { type SharedRead, sharedRead } from './shared-read.ts';

export const ConfigMapName = {
  settings: 'argocd-cm',
  knownHosts: 'argocd-ssh-known-hosts-cm',
  certificates: 'argocd-tls-certs-cm',
  gpgKeys: 'argocd-gpg-keys-cm',
} as const;

type Data = Readonly<Record<string, string>>;

/** Cached reads of the controller's configuration objects. Watches invalidate the caches. */
export interface Configuration {
  /** The settings of `argocd-cm`. An invalid key throws an `InputError`. */
  readonly settings: SharedRead<Settings & { readonly digest: string }>;
  readonly projects: SharedRead<readonly KubeObject[]>;
  /** The Applications of all namespaces, or only of the controller's if RBAC forbids that. */
  readonly applications: Pick<SharedRead<readonly Application[]>, 'fresh'>;
  readonly clusterSecrets: SharedRead<readonly KubeObject[]>;
  readonly repositories: SharedRead<Omit<RepositoryAccess, 'project'>>;
}

export function createConfiguration(
  home: KubeClient,
  namespace: string,
  inherited: InheritedSettings = {},
): Configuration {
  const dataOf = async (name: string): Promise<Data> =>
    ((await home.get({ ...Kind.configMap, namespace, name }))?.['data'] ?? {}) as Data;
  const secretsOf = (types: string): Promise<KubeObject[]> =>
    home.list(Kind.secret, { namespace, labelSelector: `${Label.secretType} in (${types})` });
  return {
    settings: sharedRead(async () => {
      const data = await dataOf(ConfigMapName.settings);
      return {
        ...parseSettings(data, { ...inherited, namespace }),
        digest: digestOf([data, inherited.skipSubmodules, inherited.helm4]),
      };
    }),
    projects: sharedRead(() => home.list(Kind.project, { namespace })),
    applications: sharedRead(
      () =>
        home.list(Kind.application).catch((error: unknown) => {
          if (!isForbidden(error)) throw error;
          return home.list(Kind.application, { namespace });
        }) as Promise<Application[]>,
      0,
    ),
    clusterSecrets: sharedRead(() => secretsOf('cluster')),
    repositories: sharedRead(async () => {
      const [secrets, knownHosts, certificates, gpgKeys] = await Promise.all([
        secretsOf('repository,repo-creds'),
        dataOf(ConfigMapName.knownHosts),
        dataOf(ConfigMapName.certificates),
        dataOf(ConfigMapName.gpgKeys),
      ]);
      return { secrets, knownHosts, certificates, gpgKeys, skipSubmodules: inherited.skipSubmodules };
    }),
  };
}
