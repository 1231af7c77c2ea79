import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { extract, Parser, type ReadEntry } from 'tar';
import { InputError, messageOf } from '../../messages/errors.ts';
import type { RenderJob } from '../job.ts';
import { describeBytes, LIMITS } from '../../workspace/limits.ts';
import { refuseEscapingLinks } from '../../workspace/files/links.ts';
import { BLOCK_BYTES } from '../../cache/sweep.ts';

interface Download {
  readonly archive: Buffer;
  readonly subject: string;
  /** How many leading folders to strip from each path. The default is one for a packaged chart, and otherwise none. */
  readonly strip?: number | undefined;
}

/** Returns a cache entry that has the download as `archive.tgz`, and its unpacked content in `files/`. */
export async function cacheArchive(
  job: RenderJob,
  key: unknown,
  download: (job: RenderJob) => Promise<Download>,
): Promise<string> {
  const latest = job.caller.refetchCharts ? await job.share(key, { fresh: true }, download) : undefined;
  const lease = (): Promise<string> =>
    job.entry(key, async (dir, shared) => store(latest ?? (await download(shared)), dir));
  const entry = await lease();
  if (latest === undefined || latest.archive.equals(readFileSync(join(entry, 'archive.tgz')))) return entry;
  await job.evict(entry);
  return lease();
}

/** `helm package` puts everything in one folder, with `Chart.yaml` at its top. */
function isPackedChart(paths: readonly string[]): boolean {
  const parts = paths.map((path) =>
    join(path)
      .split('/')
      .filter((part) => part !== '' && part !== '.'),
  );
  const folder = parts.find((each) => each.length === 2 && each[1] === 'Chart.yaml')?.[0];
  return folder !== undefined && parts.every(([top = folder]) => top === folder);
}

async function store({ archive, subject, strip: known }: Download, dir: string): Promise<number> {
  const [file, root] = [join(dir, 'archive.tgz'), join(dir, 'files')];
  try {
    const { bytes, links, paths } = await inspect(archive);
    const strip = known ?? (isPackedChart(paths) ? 1 : 0);
    writeFileSync(file, archive);
    mkdirSync(root);
    const filter = (path: string): boolean => join(path).split('/').filter(Boolean).length > strip;
    await extract({ file, cwd: root, strip, filter, strict: true, preserveOwner: false, noMtime: true });
    refuseEscapingLinks(
      root,
      links.map((link) => link.split('/').slice(strip).join('/')),
    );
    return bytes + archive.length;
  } catch (error) {
    throw new InputError(`${subject} cannot be unpacked: ${messageOf(error)}`);
  }
}

/** Reads the whole archive before anything is written, so that an archive over the limits uses no disk space. */
function inspect(archive: Buffer): Promise<{ bytes: number; links: string[]; paths: string[] }> {
  return new Promise((resolve, reject) => {
    const links: string[] = [];
    const paths: string[] = [];
    let bytes = 0;
    const parser = new Parser({ strict: true });
    parser.on('entry', (entry: ReadEntry) => {
      bytes += Math.max(entry.size, BLOCK_BYTES);
      if (entry.type === 'SymbolicLink') links.push(entry.path);
      if (paths.push(entry.path) > LIMITS.unpackedFiles || bytes > LIMITS.unpackedBytes) {
        const limit = `${LIMITS.unpackedFiles} files or ${describeBytes(LIMITS.unpackedBytes)}`;
        parser.abort(new Error(`it contains more than ${limit}`));
      } else entry.resume();
    });
    parser.on('error', reject).on('end', () => resolve({ bytes, links, paths }));
    parser.end(archive);
  });
}
