import { eachOf } from '../../../engine/destination/live.ts';
import { listAt } from '../../../formats/fields.ts';
import { isForbidden } from '../../../kube/errors.ts';
import { Kind } from '../../../kube/kinds.ts';
import { contextsOfKubeconfig } from '../../../kube/kubeconfig.ts';
import { NAMESPACE_NAME } from '../../../model/names.ts';
import type { KubeObject } from '../../../model/object.ts';
import type { Installation } from '../../../operate/installation.ts';
import { type Access, may } from '../rights.ts';

const NAMESPACE = { group: '', version: 'v1', kind: 'Namespace' };

function orNone(list: Promise<KubeObject[]>): Promise<KubeObject[]> {
  return list.catch((error: unknown) => (isForbidden(error) ? [] : Promise.reject(error as Error)));
}

/** Kubernetes cannot list the namespaces where a user has rights, so these are all that the user can discover. */
async function candidates({ client, namespace, home }: Installation): Promise<string[]> {
  const [all, projects] = await Promise.all([
    orNone(client.list(NAMESPACE, { metadataOnly: true })),
    orNone(client.list(Kind.project, { namespace })),
  ]);
  const names = [
    namespace,
    ...contextsOfKubeconfig(home.kubeconfig).flatMap((context) => context.namespace ?? []),
    ...all.map(({ metadata }) => metadata.name),
    ...projects.flatMap((project) => listAt(project, 'spec', 'sourceNamespaces').map(String)),
  ];
  return [...new Set(names)].filter((name) => NAMESPACE_NAME.test(name));
}

/** Undefined means all namespaces. A user with no rights gets the controller's, so that the watch reports the refusal. */
export async function watchableNamespaces(
  installation: Installation,
  resource: Access['resource'],
): Promise<readonly string[] | undefined> {
  const { client, appNamespace } = installation;
  if (appNamespace !== undefined) return [appNamespace];
  if (await may(client, { verb: 'watch', resource })) return undefined;
  const allowed = await eachOf(await candidates(installation), async (namespace) =>
    (await may(client, { verb: 'watch', resource, namespace })) ? [namespace] : [],
  );
  return allowed.flat().length > 0 ? allowed.flat() : [installation.namespace];
}
