import { randomBytes } from 'node:crypto';
import { namespaceManifest } from '../../src/install/manifests.ts';
import type { KubeClient } from '../../src/kube/types.ts';
import { Label } from '../../src/model/names.ts';
import { type KubeObject, versionedKeyOf } from '../../src/model/object.ts';
import { secret } from './objects.ts';
import type { ClusterAccess } from './servers.ts';

/** A live object, loosely typed for assertions. */
export type Live = KubeObject & Record<string, any>;

export const uniqueName = (prefix: string) => `${prefix}-${randomBytes(4).toString('hex')}`;

/** `kind` is `ConfigMap` or `apps/Deployment`. */
export function refTo(kind: string, name: string, namespace: string) {
  const slash = kind.indexOf('/');
  return { group: kind.slice(0, Math.max(slash, 0)), kind: kind.slice(slash + 1), name, namespace };
}

/** Short ways to read and write a cluster. A namespaced object is in `home` unless told otherwise. */
export function clusterHelpers(client: KubeClient, home: string) {
  const locate = async (kind: string, name: string, namespace: string) => {
    const ref = refTo(kind, name, namespace);
    return (await client.resourceOf(ref))?.namespaced ? ref : { ...ref, namespace: '' };
  };
  /** A server-side apply, by the field manager `test`. */
  const apply = async (...objects: KubeObject[]) => {
    for (const object of objects) {
      const ref = versionedKeyOf(object);
      const { namespace } = await locate(`${ref.group}/${ref.kind}`, ref.name, ref.namespace || home);
      await client.patch({ ...ref, namespace }, 'apply', object, { fieldManager: 'test', force: true });
    }
  };
  return {
    apply,
    get: async (kind: string, name: string, namespace = home) =>
      (await client.get(await locate(kind, name, namespace))) as Live | undefined,
    list: async (kind: string, namespace = home) =>
      (await client.list(refTo(kind, '', ''), {
        namespace: (await locate(kind, '', namespace)).namespace || undefined,
      })) as Live[],
    /** A JSON merge patch. */
    patch: async (kind: string, name: string, patch: object, namespace = home) =>
      (await client.patch(await locate(kind, name, namespace), 'merge', patch, {
        fieldManager: 'test',
      })) as Live,
    delete: async (kind: string, name: string, namespace = home) =>
      client.delete(await locate(kind, name, namespace)),
    async createNamespace(prefix = 'target') {
      const name = uniqueName(prefix);
      await apply(namespaceManifest(name));
      return name;
    },
    /** Writes the Secret `cluster-NAME` that makes a cluster a destination. */
    registerCluster(
      name: string,
      { server, token, caData }: ClusterAccess,
      labels: Record<string, string> = {},
    ) {
      const config = JSON.stringify({ bearerToken: token, tlsClientConfig: { caData } });
      return apply(
        secret(
          `cluster-${name}`,
          { name, server, config },
          { labels: { ...labels, [Label.secretType]: 'cluster' } },
        ),
      );
    },
  };
}
