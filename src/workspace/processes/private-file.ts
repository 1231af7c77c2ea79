import { randomUUID } from 'node:crypto';
import { closeSync, existsSync, openSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';

export interface PrivateFile {
  readonly path: string;
  close(): void;
}

/**
 * A file for a subprocess to read a secret from. On Linux it loses its name before it gets its content, so that
 * not even a killed process leaves it behind.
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
