import { randomUUID } from 'node:crypto';
import { closeSync, existsSync, openSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';

export interface PrivateFile {
  readonly path: string;
  close(): void;
}

/**
 * A temporary file from which a subprocess reads a secret. On Linux the file is unlinked before it is written, and is
 * reached through `/proc`, so the secret is not left on disk even if this process is killed.
 */
export function openPrivateFile(content: string): PrivateFile {
  const named = join(tmpdir(), `tiphys-${randomUUID()}`);
  const descriptor = openSync(named, 'wx', 0o600);
  const close = (): void => {
    closeSync(descriptor);
    rmSync(named, { force: true });
  };
  try {
    const nameless = existsSync(`/proc/self/fd/${descriptor}`);
    if (nameless) rmSync(named);
    writeFileSync(descriptor, content);
    return { path: nameless ? `${realpathSync('/proc/self')}/fd/${descriptor}` : named, close };
  } catch (error) {
    close();
    throw error;
  }
}
