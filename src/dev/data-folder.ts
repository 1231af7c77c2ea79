import { mkdir, readdir, readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { lock } from 'proper-lockfile';
import { InputError } from '../messages/errors.ts';

const FORMAT = '1';
const FORMAT_FILE = 'format';
/** How long after a process is killed its lock counts as stale. */
const STALE_MS = 5000;

async function checkFormat(dir: string): Promise<void> {
  await mkdir(dir, { recursive: true, mode: 0o700 });
  const names = await readdir(dir);
  if (names.length === 0) {
    await writeFile(join(dir, FORMAT_FILE), `${FORMAT}\n`);
    // The folder holds the sandbox's credentials, and may be inside the user's repository.
    await writeFile(join(dir, '.gitignore'), '*\n');
    return;
  }
  if (!names.includes(FORMAT_FILE))
    throw new InputError(`${dir} holds other files: give --data-dir an empty or a new folder`);
  const format = (await readFile(join(dir, FORMAT_FILE), 'utf8')).trim();
  if (format !== FORMAT) {
    const problem = `${dir} is in format ${format.slice(0, 20)}, and this version reads format ${FORMAT}`;
    throw new InputError(`${problem}: remove the folder, or name another with --data-dir`);
  }
}

/** Creates or checks the data folder, and locks it for this process until the returned function is called. */
export async function claimDataFolder(dir: string): Promise<() => Promise<void>> {
  await checkFormat(dir);
  const release = await lock(join(dir, FORMAT_FILE), {
    stale: STALE_MS,
    retries: { retries: STALE_MS / 500 + 3, factor: 1, minTimeout: 500 },
    // After a laptop has slept, the lock looks stale. That is no reason to stop.
    onCompromised: () => undefined,
  }).catch((cause: unknown) => {
    if ((cause as NodeJS.ErrnoException).code !== 'ELOCKED') throw cause;
    throw new InputError(`another \`tiphys dev\` is using ${dir}: stop it, or name another --data-dir`);
  });
  return () => release().catch(() => undefined);
}
