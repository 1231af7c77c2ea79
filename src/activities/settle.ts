import { isExcluded } from '../decide/exclusions.ts';
import { type Settled, settleManifests } from '../decide/settle.ts';
import { kindDefinedBy, kindText } from '../decide/sync-plan.ts';
import { InputError } from '../model/errors.ts';
import { fieldAt, type GroupKind, keyOf, keyText, type KubeObject } from '../model/object.ts';
import type { Site } from './policy.ts';

export type { Settled };

/** Which kinds are namespaced: by discovery, else by a CRD among the manifests. An unknown kind counts as one. */
async function namespacedKinds({ client }: Site, manifests: readonly KubeObject[]): Promise<Set<string>> {
  const samples = new Map(manifests.map((object) => [kindText(object), object]));
  const namespaced = new Set<string>();
  await Promise.all(
    [...samples].map(async ([kind, sample]) => {
      const served = await client.resourceOf({ group: keyOf(sample).group, kind: sample.kind });
      const definition = served ? undefined : manifests.find((object) => kindDefinedBy(object) === kind);
      if (served?.namespaced ?? fieldAt(definition, 'spec', 'scope') !== 'Cluster') namespaced.add(kind);
    }),
  );
  return namespaced;
}

/** Makes rendered manifests into what one cluster gets. */
export async function settle(
  site: Site,
  rendered: readonly KubeObject[],
  defaultNamespace: string,
): Promise<Settled> {
  const {
    settings,
    instance,
    cluster: { server },
  } = site;
  const included = rendered.filter((object) => !isExcluded(settings, keyOf(object), server));
  const namespaced = await namespacedKinds(site, included);
  const isNamespaced = ({ group, kind }: GroupKind): boolean => namespaced.has(keyText({ group, kind }));
  const settled = settleManifests(rendered, {
    settings,
    instance,
    server,
    namespace: defaultNamespace,
    isNamespaced,
  });
  if (settled.faults[0] !== undefined) throw new InputError(settled.faults[0]);
  return settled;
}
