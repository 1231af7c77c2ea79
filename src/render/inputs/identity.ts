import { createHash } from 'node:crypto';
import { readFileSync, readlinkSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { digestOf } from '../../formats/digest.ts';
import { toJson } from '../../formats/json.ts';
import type { ObjectMeta } from '../../model/object.ts';
import type { Source } from '../../model/source.ts';
import { sourcesDigest } from '../../model/target.ts';
import type { RenderJob } from '../job.ts';
import { entryAt, nameIn } from '../../workspace/files/paths.ts';
import type { InputsIdentity, RenderInputs, RenderRequest } from '../types.ts';
import { traceApp } from './app.ts';
import { generatePaths, touchesPaths } from './generate-paths.ts';
import { InputPaths } from './paths.ts';

/** Hashes each file's name and content. A path that does not exist adds nothing. */
function digestFiles({ root, files }: InputPaths): string {
  const hash = createHash('sha256');
  for (const name of files) {
    const path = join(root, name);
    const stats = entryAt(path);
    if (!stats) continue;
    const isLink = stats.isSymbolicLink();
    const content = isLink ? readlinkSync(path) : stats.isFile() ? readFileSync(path) : 'folder';
    hash.update(`${name}\0${isLink}\0${content.length}\0`).update(content);
  }
  return hash.digest('hex');
}

/** The files that `manifest-generate-paths` names. */
function narrowed(root: string, patterns: readonly string[]): InputPaths {
  const paths = new InputPaths(root);
  const reads = (file: string): boolean => touchesPaths(patterns, [nameIn(root, file)]);
  for (const pattern of patterns) {
    const fixed = /^[^*?[{]*(?=[*?[{])/.exec(pattern)?.[0];
    paths.folder(join(root, fixed === undefined ? pattern : dirname(`${fixed}x`)), { deep: true, reads });
  }
  return paths;
}

/** A digest of an app's sources and of the content of the files that rendering them reads. */
export async function identifyInputs(
  job: RenderJob,
  request: RenderRequest,
  metadata: ObjectMeta,
): Promise<InputsIdentity & Pick<RenderInputs, 'sources'>> {
  const { traced, readsElsewhere } = await traceApp(job, request);
  const identify = (source: Source, index: number): unknown => {
    const paths = traced[index];
    const revision = request.revisions[index];
    // Changing `targetRevision` to another name for the same files is no change, unless the rendering reads that name.
    const unnamed = sourcesDigest([{ ...source, targetRevision: undefined }]);
    if (paths === undefined)
      return [toJson(source).includes('TARGET_REVISION') ? sourcesDigest([source]) : unnamed, revision];
    if (paths.inputs !== 'unknown') return [unnamed, digestFiles(paths)];
    const patterns = generatePaths({ metadata }, source);
    return [
      sourcesDigest([source]),
      patterns.length > 0 ? digestFiles(narrowed(paths.root, patterns)) : revision,
    ];
  };
  return {
    digest: digestOf([request.app.destinationNamespace, request.sources.map(identify)]),
    sources: traced.map((paths) => paths?.inputs ?? 'unknown'),
    exact: !readsElsewhere && traced.every((paths) => paths?.inputs !== 'unknown'),
  };
}
