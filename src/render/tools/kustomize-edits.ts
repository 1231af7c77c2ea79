import { join } from 'node:path';
import { InputError } from '../../messages/errors.ts';
import { substitute } from '../build-environment.ts';
import { confined } from '../../workspace/files/paths.ts';
import type { Context } from './context.ts';

/** Writes the fields of `source.kustomize` that need no `kustomize edit` directly into the kustomization. */
export function setFields({ source, root, dir }: Context, fields: Record<string, unknown>): void {
  const { namePrefix, nameSuffix, namespace, patches = [], components = [] } = source.kustomize ?? {};
  for (const [name, value] of Object.entries({ namePrefix, nameSuffix, namespace }))
    if (value) fields[name] = value;
  const listed = (name: string): unknown[] => {
    const list = fields[name] ?? [];
    if (!Array.isArray(list)) throw new InputError(`${name} in the kustomization must be a list`);
    return list;
  };
  if (patches.length > 0) fields['patches'] = [...listed('patches'), ...structuredClone(patches)];
  const present = components.filter(
    (path) =>
      !source.kustomize?.ignoreMissingComponents ||
      confined(root, join(dir, path), `kustomize.components: ${path}`) !== undefined,
  );
  if (present.length > 0) fields['components'] = [...new Set([...listed('components'), ...present])];
}

/** The `kustomize edit` commands for the fields that Kustomize must merge with existing entries by its own rules. */
export function editCommands({ source, env }: Context): string[][] {
  const options = source.kustomize ?? {};
  const expanded = (text: string): string => substitute(text, env);
  const pairs = (map: Record<string, string> | undefined, expands: boolean): string[] =>
    Object.entries(map ?? {}).map(([key, value]) => `${key}:${expands ? expanded(value) : value}`);
  const replicas = (options.replicas ?? []).map(({ name, count }) => {
    if (!/^\d+$/.test(String(count)))
      throw new InputError(`kustomize.replicas: the count of ${name} must be a number`);
    return `${name}=${count}`;
  });
  const labelFlags = {
    '--force': options.forceCommonLabels,
    '--without-selector': options.labelWithoutSelector,
    '--include-templates': options.labelIncludeTemplates,
  };
  const annotations = pairs(options.commonAnnotations, options.commonAnnotationsEnvsubst === true);
  return [
    command('set image', {}, (options.images ?? []).map(expanded)),
    command('set replicas', {}, replicas),
    command('add label', labelFlags, pairs(options.commonLabels, true)),
    command('add annotation', { '--force': options.forceCommonAnnotations }, annotations),
  ].filter((args) => args.length > 0);
}

function command(
  verb: string,
  flags: Record<string, boolean | undefined>,
  items: readonly string[],
): string[] {
  if (items.length === 0) return [];
  return ['edit', ...verb.split(' '), ...Object.keys(flags).filter((flag) => flags[flag]), '--', ...items];
}
