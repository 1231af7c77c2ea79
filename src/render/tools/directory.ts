import { basename, join, relative } from 'node:path';
import { setImmediate } from 'node:timers/promises';
import { InputError, messageOf } from '../../messages/errors.ts';
import { globProblem, matchGlob } from '../../formats/glob.ts';
import type { KubeObject } from '../../model/object.ts';
import type { Source } from '../../model/source.ts';
import { UnreadableTextError, type YamlDocument } from '../../yaml/read.ts';
import { describeBytes, LIMITS } from '../../workspace/limits.ts';
import { OversizedDocumentError } from '../../yaml/size.ts';
import { looksLikeManifest, manifestsOf, readInSlices, SLICE_MS } from '../manifests.ts';
import { confined, listFolder, nameIn, readText, statsOf } from '../../workspace/files/paths.ts';
import type { Context } from './context.ts';

export const MANIFEST_FILE = /\.(?:yaml|yml|json|jsonnet)$/;
/** A manifest extension in the wrong case, or followed by a space or by the `.txt` that an editor added. */
const NEAR_MISS = /(\.(?:yaml|yml|json|jsonnet))\s*(?:\.txt)?$/i;
const SKIP_MARKER = '+argocd:skip-file-rendering';
const MANIFEST_KEY = /\b(?:apiVersion|kind|metadata)["']?\s*:/;
const LFS_POINTER = 'version https://git-lfs.github.com/spec/';

export async function renderDirectory(context: Context): Promise<KubeObject[]> {
  const { root, dir, job } = context;
  const manifests: KubeObject[][] = [];
  let [bytes, pausedAt] = [0, Date.now()];
  for (const path of selectFiles(context)) {
    const name = nameIn(root, path);
    if (confined(root, path) === undefined) throw new InputError(`${name} is a broken symbolic link`);
    const text = readText(root, path);
    if (text === undefined || text.includes(SKIP_MARKER)) continue;
    bytes += text.length;
    if (bytes > LIMITS.manifestBytes)
      throw new InputError(
        `${nameIn(root, dir)} contains more than ${describeBytes(LIMITS.manifestBytes)} of manifests`,
      );
    if (name.endsWith('.jsonnet'))
      manifests.push(await (await import('./jsonnet.ts')).renderJsonnet(context, path));
    else manifests.push(await manifestsOfFile(context, text, name));
    if (Date.now() - pausedAt < SLICE_MS) continue;
    await setImmediate();
    job.caller.signal?.throwIfAborted();
    pausedAt = Date.now();
  }
  return manifests.flat();
}

/** Whether a file passes `directory.include` and `exclude`. `name` is relative to the source's folder. */
export function isIncluded(
  { directory: { include = '', exclude = '' } = {} }: Source,
  name: string,
): boolean {
  return (include === '' || matchGlob(include, name)) && !matchGlob(exclude, name);
}

export function withCorrectedExtension(name: string): string {
  return name.replace(NEAR_MISS, (_, ending: string) => ending.toLowerCase());
}

function selectFiles(context: Context): string[] {
  const { dir, source } = context;
  const { recurse = false, include = '', exclude = '' } = source.directory ?? {};
  for (const [field, pattern] of Object.entries({ include, exclude })) {
    const problem = globProblem(pattern);
    if (problem !== undefined)
      throw new InputError(`directory.${field} "${pattern}" is a bad pattern: ${problem}`);
  }
  const walk = (folder: string): string[] =>
    listFolder(folder).flatMap((entry) => {
      const path = join(folder, entry.name);
      if (entry.isDirectory()) return recurse ? walk(path) : [];
      const name = relative(dir, path);
      if (MANIFEST_FILE.test(name)) return isIncluded(source, name) ? [path] : [];
      const meant = withCorrectedExtension(name);
      if (entry.isFile() && meant !== name && isIncluded(source, meant) && !matchGlob(exclude, name))
        warnOfName(context, path, basename(meant));
      return [];
    });
  return walk(dir);
}

/** Only warns. Argo CD skips such a file too, so reading it would change what is deployed. */
function warnOfName({ root, warn }: Context, path: string, meant: string): void {
  const isReadable = (statsOf(path)?.size ?? 0) <= LIMITS.manifestBytes;
  const text = isReadable ? (readText(root, path) ?? '') : '';
  if (MANIFEST_KEY.test(text) && !text.includes(SKIP_MARKER))
    warn(
      'SkippedFileWarning',
      `"${nameIn(root, path)}" is skipped because of its file extension: rename it to ${meant}`,
    );
}

async function manifestsOfFile({ job, warn }: Context, text: string, name: string): Promise<KubeObject[]> {
  if (text.startsWith(LFS_POINTER))
    throw new InputError(`${name} is stored in Git LFS, which is not supported`);
  let documents: YamlDocument[];
  try {
    documents = await readInSlices(text, name, job.budget);
  } catch (error) {
    const mayBeData =
      error instanceof OversizedDocumentError ||
      !(name.endsWith('.json') || error instanceof UnreadableTextError);
    if (!mayBeData || MANIFEST_KEY.test(text)) throw error;
    warn('SkippedFileWarning', `${messageOf(error)}; skipped, as it has no apiVersion, kind or metadata`);
    return [];
  }
  return documents.some(({ value }) => looksLikeManifest(value)) ? manifestsOf(documents, text, name) : [];
}
