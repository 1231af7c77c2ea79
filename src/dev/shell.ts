import { mkdir, writeFile } from 'node:fs/promises';
import { join } from 'node:path';

export function quote(word: string): string {
  return /^[\w./:-]+$/.test(word) ? word : `'${word.replaceAll("'", String.raw`'\''`)}'`;
}

/** Writes a file for another terminal to source. It exports these variables and puts these commands on PATH. */
export async function writeShellSetUp(
  dir: string,
  variables: Readonly<Record<string, string>>,
  commands: Readonly<Record<string, readonly string[]>>,
): Promise<string> {
  const bin = join(dir, 'bin');
  await mkdir(bin, { recursive: true });
  for (const [name, words] of Object.entries(commands))
    await writeFile(join(bin, name), `#!/bin/sh\nexec ${words.map(quote).join(' ')} "$@"\n`, { mode: 0o755 });
  const lines = Object.entries(variables).map(([name, value]) => `export ${name}=${quote(value)}\n`);
  const file = join(dir, 'env');
  await writeFile(file, `${lines.join('')}export PATH=${quote(bin)}:"$PATH"\n`);
  return file;
}
