import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { InputError } from '../../messages/errors.ts';
import { isRecord } from '../../formats/fields.ts';
import type { Source, SourceType } from '../../model/source.ts';
import { type Context, KUSTOMIZATION_NAMES } from './context.ts';

/** The tool that a source names (`explicit`), or else the one detected from its files. */
export function toolOf({ source, dir, request }: Context): { type: SourceType; explicit: boolean } {
  const { helm, kustomize } = request.settings.enabledTools;
  const named = namedTools(source);
  if (named.length > 1) throw new InputError(`multiple application sources defined: ${named.join(',')}`);
  const has = (name: string): boolean => existsSync(join(dir, name));
  let type = named[0];
  if (type === undefined && kustomize && KUSTOMIZATION_NAMES.some(has)) type = 'Kustomize';
  if (type === undefined && helm && has('Chart.yaml')) type = 'Helm';
  const disabled = (type === 'Helm' && !helm) || (type === 'Kustomize' && !kustomize);
  return { type: disabled ? 'Directory' : (type ?? 'Directory'), explicit: named.length > 0 };
}

/** Like Argo CD, ignore a block that sets nothing, such as `directory: {recurse: false}`. But `plugin: {}` counts. */
function namedTools({ kustomize, helm, directory, plugin }: Source): SourceType[] {
  const named: SourceType[] = [];
  if (setsSomething(kustomize)) named.push('Kustomize');
  if (setsSomething(helm) || helm?.valuesObject !== undefined) named.push('Helm');
  if (setsSomething(directory)) named.push('Directory');
  if (plugin !== undefined) named.push('Plugin');
  return named;
}

function setsSomething(value: unknown): boolean {
  if (Array.isArray(value)) return value.length > 0;
  return isRecord(value) ? Object.values(value).some(setsSomething) : Boolean(value);
}
