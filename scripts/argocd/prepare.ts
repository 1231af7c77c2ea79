import { randomBytes } from 'node:crypto';
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { customResourceDefinitions } from '../../src/install/crds.ts';
import { install } from '../../src/install/install.ts';
import { defaultProject, namespaceManifest } from '../../src/install/manifests.ts';
import type { KubeClient } from '../../src/kube/types.ts';
import type { KubeObject } from '../../src/model/object.ts';
import { readDocuments } from '../../src/yaml/read.ts';

function definitionsIn(folder: string): KubeObject[] {
  return readdirSync(folder)
    .filter((name) => /\.ya?ml$/.test(name))
    .flatMap((name) => readDocuments(readFileSync(join(folder, name), 'utf8'), name))
    .map(({ value }) => value as KubeObject)
    .filter(({ kind }) => kind === 'CustomResourceDefinition');
}

/** Installs the CRDs in a folder, or Tiphys's own. */
export function installCrds(client: KubeClient, folder?: string): Promise<void> {
  return install(client, folder ? definitionsIn(folder) : customResourceDefinitions());
}

/** Adds what Argo CD will not start without. Keys that `argocd-cm` has from elsewhere stay. */
export function prepareNamespace(
  client: KubeClient,
  namespace: string,
  settings: Readonly<Record<string, string>> = {},
): Promise<void> {
  const labels = { 'app.kubernetes.io/part-of': 'argocd' };
  const object = (kind: string, name: string, fields: object): KubeObject => ({
    apiVersion: 'v1',
    kind,
    metadata: { name, namespace, labels },
    ...fields,
  });
  return install(client, [
    namespaceManifest(namespace),
    defaultProject(namespace),
    object('ConfigMap', 'argocd-cm', { data: settings }),
    object('ConfigMap', 'argocd-rbac-cm', {}),
    object('Secret', 'argocd-secret', {
      stringData: { 'server.secretkey': randomBytes(32).toString('hex') },
    }),
  ]);
}
