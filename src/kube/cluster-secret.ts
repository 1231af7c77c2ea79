import { isTrueText } from '../formats/booleans.ts';
import { commaList } from '../formats/comma-list.ts';
import type { ClusterInfo } from '../model/cluster.ts';
import { hideUrlCredentials } from '../messages/errors.ts';
import { Annotation } from '../model/names.ts';
import { type KubeObject, secretText } from '../model/object.ts';

/** What one of Argo CD's cluster Secrets says, apart from its credentials, which are not read. */
export function clusterInfoOf(secret: KubeObject): ClusterInfo {
  // A value from `--from-file` or a YAML block ends in a newline.
  const value = (key: string): string => (secretText(secret, key) ?? '').trim();
  const { name, uid = '', resourceVersion = '', annotations } = secret.metadata;
  return {
    name: value('name'),
    // This value goes into histories and logs. A login in the URL is not used.
    server: hideUrlCredentials(value('server')).replace(/(?<!\/)\/+$/, ''),
    namespaces: commaList(value('namespaces')),
    clusterResources: value('clusterResources') === 'true',
    project: value('project'),
    ...(/^\d{1,9}$/.test(value('shard')) ? { shard: Number(value('shard')) } : {}),
    skipReconcile: isTrueText(annotations?.[Annotation.skipReconcile]),
    secret: { name, uid, resourceVersion },
  };
}
