import { isTrueText } from '../formats/booleans.ts';
import { commaList } from '../formats/comma-list.ts';
import type { ClusterInfo } from '../model/cluster.ts';
import { hideUrlCredentials } from '../messages/errors.ts';
import { Annotation } from '../model/names.ts';
import { type KubeObject, secretText } from '../model/object.ts';

/** The settings in one of Argo CD's cluster Secrets. Its credentials are not read. */
export function clusterInfoOf(secret: KubeObject): ClusterInfo {
  // Trimmed, because a value from `--from-file` or a YAML block ends in a newline.
  const value = (key: string): string => (secretText(secret, key) ?? '').trim();
  const { name, uid = '', resourceVersion = '', annotations } = secret.metadata;
  return {
    name: value('name'),
    // The URL appears in workflow histories and logs, so remove any login from it. Such a login is never used.
    server: hideUrlCredentials(value('server')).replace(/(?<!\/)\/+$/, ''),
    namespaces: commaList(value('namespaces')),
    clusterResources: value('clusterResources') === 'true',
    project: value('project'),
    ...(/^\d{1,9}$/.test(value('shard')) ? { shard: Number(value('shard')) } : {}),
    skipReconcile: isTrueText(annotations?.[Annotation.skipReconcile]),
    secret: { name, uid, resourceVersion },
  };
}
