import { toJson } from '../../formats/json.ts';
import type { KubeObject } from '../../model/object.ts';
import { oneLine } from '../../messages/printable.ts';
import { writeYaml } from '../../yaml/write.ts';

export type ManifestFormat = 'yaml' | 'json';

export interface Group {
  /** The app's name, for a comment above each YAML document. */
  readonly instance?: string;
  readonly manifests: readonly KubeObject[];
}

/** YAML documents, or one JSON array. */
export function formatManifests(groups: readonly Group[], format: ManifestFormat): string {
  if (format === 'json')
    return `${toJson(
      groups.flatMap(({ manifests }) => manifests),
      2,
    )}\n`;
  return groups
    .flatMap(({ instance, manifests }) => {
      const head = instance === undefined ? '---\n' : `---\n# Application: ${oneLine(instance)}\n`;
      return manifests.map((manifest) => head + writeYaml(manifest));
    })
    .join('');
}
