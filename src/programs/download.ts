import { createHash } from 'node:crypto';
import { chmod, mkdir, rename, rm, writeFile } from 'node:fs/promises';
import { dirname } from 'node:path';
import { extract } from 'tar';
import { describeAnswer, isSuccess } from '../http/answer.ts';
import { withHttp } from '../http/client.ts';
import { parseUrl } from '../http/url.ts';
import type { Download } from './catalog.ts';
import type { Environment } from './locations.ts';

const LARGEST_RELEASE_MIB = 512;
const SILENCE_MS = 300_000;

/** Finds a file's checksum in `sha256sum` output, or in a file that contains only one bare sum. */
function checksumFor(file: string, sums: string): string | undefined {
  const lines = sums
    .trim()
    .split('\n')
    .map((line) => line.trim().split(/\s+\*?/));
  const line = lines.find(([, name]) =>
    name === undefined ? lines.length === 1 : name.split('/').at(-1) === file,
  );
  return /^[0-9a-f]{64}$/i.exec(line?.[0] ?? '')?.[0].toLowerCase();
}

async function fetchFile(original: string, env: Environment, timeoutMs: number): Promise<Buffer> {
  const mirror = env['TIPHYS_DOWNLOAD_MIRROR']?.replace(/\/?$/, '/');
  const url = parseUrl(mirror && mirror !== '/' ? mirror + original.slice('https://'.length) : original);
  const answer = await withHttp(
    { timeoutMs, silenceMs: SILENCE_MS, largestAnswerMib: LARGEST_RELEASE_MIB },
    (send) => send(url),
  );
  if (isSuccess(answer)) return answer.body;
  throw new Error(describeAnswer(answer));
}

/**
 * Downloads a release, and keeps it only if it matches the published checksum. With `TIPHYS_DOWNLOAD_MIRROR`,
 * `https://HOST/PATH` is fetched as `MIRROR/HOST/PATH`.
 */
export async function downloadProgram(
  download: Download,
  target: string,
  env: Environment,
  timeoutMs: number,
): Promise<void> {
  const file = download.url.slice(download.url.lastIndexOf('/') + 1);
  const expected = checksumFor(file, String(await fetchFile(download.checksums, env, timeoutMs)));
  if (expected === undefined) throw new Error(`${download.checksums} has no checksum for ${file}`);
  const content = await fetchFile(download.url, env, timeoutMs);
  const actual = createHash('sha256').update(content).digest('hex');
  if (actual !== expected) throw new Error(`${file} has the checksum ${actual}, not ${expected}`);
  const fetched = `${target}.download`;
  try {
    await mkdir(dirname(target), { recursive: true });
    await writeFile(fetched, content);
    if (download.member === undefined) {
      await rename(fetched, target);
    } else {
      const strip = download.member.split('/').length - 1;
      await extract({ file: fetched, cwd: dirname(target), strip, preserveOwner: false }, [download.member]);
    }
    await chmod(target, 0o755);
  } finally {
    await rm(fetched, { force: true });
  }
}
