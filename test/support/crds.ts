import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { customResourceDefinitions } from '../../src/install/crds.ts';
import { install } from '../../src/install/install.ts';
import type { KubeClient } from '../../src/kube/types.ts';
import type { KubeObject } from '../../src/model/object.ts';
import { readDocuments } from '../../src/yaml/read.ts';

function definitionsIn(folder: string) {
  return readdirSync(folder)
    .filter((name) => /\.ya?ml$/.test(name))
    .flatMap((name) => readDocuments(readFileSync(join(folder, name), 'utf8'), name))
    .map(({ value }) => value as KubeObject)
    .filter((object) => object?.kind === 'CustomResourceDefinition');
}

/** Installs the CRDs in a folder, or Tiphys's own. */
export function installCrds(client: KubeClient, folder?: string) {
  return install(client, folder ? definitionsIn(folder) : customResourceDefinitions());
}
