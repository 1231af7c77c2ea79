import { digestOf } from '../formats/digest.ts';
import { fieldAt } from '../formats/fields.ts';
import { joinApiVersion } from '../model/object.ts';
import type { Fetch } from './catalog.ts';
import type { Survey } from './survey.ts';
import type { Capabilities } from './types.ts';

/** Reads the cluster's version and APIs. The kinds of an aggregated API that is down are taken from `earlier`. */
export async function readCapabilities(
  fetch: Fetch,
  surveying: Promise<Survey>,
  earlier: Capabilities | undefined,
): Promise<Capabilities> {
  const [info, survey] = await Promise.all([fetch('/version'), surveying]);
  if (survey.uncertainty !== undefined) throw survey.uncertainty;
  const groups = await Promise.all(
    survey.groups.map(async (group) => [group, await survey.versionsOf(group, false)] as const),
  );
  const aggregated = (survey.registry.services ?? [])
    .filter((it) => it.aggregated)
    .map((it) => joinApiVersion(it.group, it.version));
  const [all, stored] = [new Set<string>(), new Set<string>()];
  const unknownApis: string[] = [];
  for (const [group, versions] of groups) {
    for (const { version, resources, failure } of versions) {
      const api = joinApiVersion(group, version);
      const discovered = resources.map(({ kind }) => `${api}/${kind}`);
      const kinds =
        failure && discovered.length === 0
          ? (earlier?.apiVersions ?? []).filter((it) => it.startsWith(`${api}/`))
          : discovered;
      if (failure && kinds.length === 0) unknownApis.push(api);
      for (const entry of [api, ...kinds]) all.add(entry);
      // The digest leaves out an aggregated API's kinds, so that an outage of that API does not change it.
      for (const entry of aggregated.includes(api) ? [api] : [api, ...kinds]) stored.add(entry);
    }
  }
  return {
    kubeVersion: /\d+\.\d+\.\d+/.exec(String(fieldAt(info, 'gitVersion')))?.[0] ?? '',
    apiVersions: [...all].toSorted(),
    unknownApis,
    apisDigest: digestOf([...stored].toSorted()),
  };
}
