import { readdir, readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { InputError, messageOf } from '../../messages/errors.ts';
import { fieldAt } from '../../formats/fields.ts';
import type { HealthScript } from '../../model/settings.ts';

const SCRIPT_FILE = 'health.lua';

/** Undefined if the path does not exist, or if one of its parents is a file. */
async function ifPresent<Value>(reading: Promise<Value>): Promise<Value | undefined> {
  try {
    return await reading;
  } catch (error) {
    if (['ENOENT', 'ENOTDIR'].includes(String(fieldAt(error, 'code')))) return undefined;
    throw error;
  }
}

async function readScripts(dir: string): Promise<HealthScript[]> {
  const scripts: HealthScript[] = [];
  const add = async (group: string, kind: string): Promise<void> => {
    const lua = await ifPresent(readFile(join(dir, group, kind, SCRIPT_FILE), 'utf8'));
    if (lua === undefined) return;
    scripts.push({
      group: group.replaceAll('_', '*'),
      kind: kind.replaceAll('_', '*'),
      lua,
    });
  };
  // A mounted ConfigMap keeps a second copy of everything under `..data`.
  for (const top of (await readdir(dir)).filter((name) => !name.startsWith('.')).toSorted()) {
    await add('', top);
    for (const kind of ((await ifPresent(readdir(join(dir, top)))) ?? []).toSorted()) await add(top, kind);
  }
  return scripts;
}

/** Reads `DIR/<group>/<Kind>/health.lua`, and `DIR/<Kind>/health.lua` for the core group. `_` stands for `*`. */
export async function readHealthFolder(dir: string): Promise<HealthScript[]> {
  const scripts = await readScripts(dir).catch((error: unknown) => {
    throw new InputError(`cannot read the health scripts in ${dir}: ${messageOf(error)}`);
  });
  if (scripts.length === 0) throw new InputError(`${dir} holds no <group>/<Kind>/${SCRIPT_FILE}`);
  return scripts;
}
