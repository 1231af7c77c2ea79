import { relative } from 'node:path/posix';
import { listAt, textAt } from '../../formats/fields.ts';
import { Kind } from '../../kube/kinds.ts';
import type { KubeClient } from '../../kube/types.ts';
import { secretText } from '../../model/object.ts';
import { expanded, variableOf, wordsOf } from '../parameters/container.ts';
import type { Container } from '../workloads.ts';
import type { ProcessView } from './redis-settings.ts';

/** The arguments, variables and files that a container would start with, resolved from its ConfigMaps and Secrets. */
export async function containerView(
  home: KubeClient,
  namespace: string,
  container: Container,
  pod?: unknown,
): Promise<ProcessView> {
  const variable = async (name: string): Promise<string | undefined> =>
    (await variableOf(home, namespace, container, name))?.text;

  async function fileOf(holder: 'configMap' | 'secret', source: unknown, path: string): Promise<string> {
    const items = listAt(source, holder, 'items');
    const key =
      items.length > 0
        ? textAt(
            items.find((item) => textAt(item, 'path') === path),
            'key',
          )
        : path;
    const name = textAt(source, holder, 'secretName') || textAt(source, holder, 'name');
    const object = name && key ? await home.get({ ...Kind[holder], namespace, name }) : undefined;
    return (holder === 'secret' ? object && secretText(object, key) : textAt(object, 'data', key)) ?? '';
  }

  const named = (field: string, name: string): unknown =>
    listAt(pod, field).find((it) => textAt(it, 'name') === name);

  async function file(path: string): Promise<string | undefined> {
    const reads = listAt(named('containers', container.name), 'volumeMounts').flatMap((mount) => {
      const below = relative(textAt(mount, 'mountPath'), path);
      if (below.startsWith('..')) return [];
      const inVolume = [textAt(mount, 'subPath'), below].filter(Boolean).join('/');
      const volume = named('volumes', textAt(mount, 'name'));
      return [volume, ...listAt(volume, 'projected', 'sources')].flatMap((source) => [
        fileOf('configMap', source, inVolume),
        fileOf('secret', source, inVolume),
      ]);
    });
    return (await Promise.all(reads)).find(Boolean);
  }

  return {
    args: await Promise.all(wordsOf(container).map((word) => expanded(word, variable))),
    variable,
    file,
  };
}
