import { rmSync } from 'node:fs';
import { temporaryFolder } from './servers.ts';

/** For a script that uses the harness: its temporary folders go when it ends. */
export function useScratchFolder() {
  const scratch = (process.env['TMPDIR'] = temporaryFolder('tiphys'));
  process.on('exit', () => rmSync(scratch, { recursive: true, force: true, maxRetries: 5 }));
  for (const signal of ['SIGINT', 'SIGTERM']) process.on(signal, () => process.exit(130));
  return scratch;
}
