import { InputError } from '../../messages/errors.ts';
import { forLackOf } from '../../messages/needs.ts';
import { decodeText } from '../../yaml/read.ts';
import { writeYaml } from '../../yaml/write.ts';
import { substitute } from '../build-environment.ts';
import { confined, fromSource, nameIn, readText, statsOf } from '../../workspace/files/paths.ts';
import { expandGlob } from '../../workspace/files/walk.ts';
import type { Context } from './context.ts';

export interface ValuesFile {
  /** The name to show in messages. */
  readonly name: string;
  /** The path to pass to Helm. */
  readonly path: string;
  readonly text: () => string;
}

const SCHEME = /^([a-z][a-z0-9+.-]*):\/\//i;

/**
 * The `valueFiles` in order, then the inline values. A file that is both named and matched by a glob goes where it is
 * named.
 */
export async function valuesFilesOf(context: Context): Promise<ValuesFile[]> {
  const { valueFiles = [], values, valuesObject, ignoreMissingValueFiles } = context.source.helm ?? {};
  const found: { file: ValuesFile; named: boolean }[] = [];
  for (const entry of valueFiles) {
    const { files, named } = await findFiles(context, entry, 'helm.valueFiles');
    if (files.length === 0 && !ignoreMissingValueFiles)
      throw new InputError(
        `helm.valueFiles: ${shown(entry)} ${named ? 'does not exist' : 'matched no files'}`,
      );
    for (const file of files) found.push({ file, named });
  }
  const namedPaths = new Set(found.filter(({ named }) => named).map(({ file }) => file.path));
  const ordered = found.filter(({ file, named }) => named || !namedPaths.has(file.path));
  const files = [...new Map(ordered.map(({ file }) => [file.path, file])).values()];
  if (valuesObject !== undefined)
    return [...files, inMemory(context, 'helm.valuesObject', writeYaml(valuesObject))];
  return values ? [...files, inMemory(context, 'helm.values', values)] : files;
}

export async function parameterFileOf(context: Context, entry: string): Promise<ValuesFile> {
  const { files, named } = await findFiles(context, entry, 'helm.fileParameters');
  if (files[0] === undefined || !named)
    throw new InputError(`helm.fileParameters: ${shown(entry)} does not exist`);
  return files[0];
}

async function findFiles(
  context: Context,
  entry: string,
  field: string,
): Promise<{ files: ValuesFile[]; named: boolean }> {
  const [, ref = '', inRef = ''] = /^\$([\w-]+)(\/.*)$/s.exec(entry) ?? [];
  const refRoot = await context.openRef(ref);
  if (ref !== '' && refRoot === undefined && !Object.hasOwn(context.env, ref))
    throw new InputError(`${field}: ${entry} refers to a source with "ref: ${ref}", and there is none`);
  const path = substitute(refRoot === undefined ? entry : inRef, context.env);
  if (SCHEME.test(path)) return { files: await download(context, path, field), named: true };
  const root = refRoot ?? context.root;
  const place = fromSource(root, context.dir, path);
  confined(root, place, `${field}: ${entry}`);
  const named = !/[*?[]/.test(path);
  const files = (named ? [place] : expandGlob(root, place))
    .filter((each) => statsOf(confined(root, each))?.isFile())
    .map((each) => ({
      name: nameIn(root, each),
      path: each,
      text: (): string => readText(root, each) ?? '',
    }));
  return { files, named };
}

async function download(context: Context, url: string, field: string): Promise<ValuesFile[]> {
  const scheme = SCHEME.exec(url)?.[1]?.toLowerCase() ?? '';
  if (scheme !== 'http' && scheme !== 'https') {
    const plugin = scheme.startsWith('git+')
      ? 'helm-git'
      : scheme.startsWith('secrets')
        ? 'helm-secrets'
        : '';
    const message = `${field}: ${scheme}:// is a URL of the ${plugin} plugin, which is not supported`;
    if (plugin !== '') throw forLackOf('plugin', new InputError(message));
  }
  if (!context.request.settings.helmValueFileSchemes.includes(scheme))
    throw new InputError(`${field}: the URL scheme '${scheme}' is not allowed by helm.valuesFileSchemes`);
  const { downloadFile } = await import('../remote/file.ts');
  const body = await downloadFile(context.job, url);
  // An error even with `ignoreMissingValueFiles`, because GitHub also answers 404 to an expired token.
  if (body === undefined) throw new InputError(`${field}: ${shown(url)} does not exist, or needs a login`);
  return [inMemory(context, shown(url), decodeText(body))];
}

function inMemory({ job }: Context, name: string, text: string): ValuesFile {
  return { name, path: job.privateFile(text), text: () => text };
}

/** An entry without its URL query, which may contain a token. */
function shown(entry: string): string {
  return SCHEME.test(entry) ? entry.replace(/\?.*/s, '') : entry;
}
