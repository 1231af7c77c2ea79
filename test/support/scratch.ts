import { rmSync } from 'node:fs';
import { temporaryFolder } from './servers.ts';

/** Servers end only after the script, and write meanwhile. `maxRetries` would not look for their new files. */
function remove(folder: string, tries = 5) {
  try {
    rmSync(folder, { recursive: true, force: true });
  } catch (error) {
    if (tries === 1) throw error;
    remove(folder, tries - 1);
  }
}

/** For a script that uses the harness: its temporary folders go when it ends. */
export function useScratchFolder() {
  const scratch = (process.env['TMPDIR'] = temporaryFolder('tiphys'));
  process.on('exit', () => remove(scratch));
  for (const signal of ['SIGINT', 'SIGTERM']) process.on(signal, () => process.exit(130));
  return scratch;
}
