import { existsSync, mkdirSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { digestOf } from '../../formats/digest.ts';
import { InputError } from '../../messages/errors.ts';
import { toJson } from '../../formats/json.ts';
import { type KubeObject, keyOf } from '../../model/object.ts';
import { writeYaml } from '../../yaml/write.ts';

/** Marks an app's folder as written by `tiphys render`, and so as safe to overwrite. */
export const OUTPUT_MARK = '.tiphys-rendered';
const LONGEST_NAME = 200;

/** Escapes text to a file name that is safe for file systems and shells: `system:view` becomes `system%3Aview`. */
function fileNameOf(text: string): string {
  const escaped = text.replace(/^[.-]|[^\w.-]/gu, (char) =>
    [...Buffer.from(char)].map((byte) => `%${byte.toString(16).toUpperCase().padStart(2, '0')}`).join(''),
  );
  return escaped.length <= LONGEST_NAME
    ? escaped || '%'
    : `${escaped.slice(0, LONGEST_NAME - 20)}~${digestOf(text).slice(0, 16)}`;
}

/**
 * Writes `<dir>/<app>/<namespace>_<kind>.<group>_<name>.yaml` for each manifest, replacing the output of an
 * earlier run.
 */
export function writeAppFolder(
  dir: string,
  app: string,
  manifests: readonly KubeObject[],
  format: 'yaml' | 'json',
): void {
  const folder = join(dir, fileNameOf(app));
  if (existsSync(folder) && !existsSync(join(folder, OUTPUT_MARK)) && readdirSync(folder).length > 0)
    throw new InputError(`${folder} holds files that tiphys did not write: choose another --output-dir`);
  rmSync(folder, { recursive: true, force: true });
  mkdirSync(folder, { recursive: true });
  writeFileSync(join(folder, OUTPUT_MARK), '');
  const uses = new Map<string, number>();
  for (const manifest of manifests) {
    const { group, kind, namespace, name } = keyOf(manifest);
    const type = [kind.toLowerCase(), group].filter(Boolean).join('.');
    const base = fileNameOf(
      [namespace, type, name || manifest.metadata.generateName].filter(Boolean).join('_'),
    );
    // Number duplicates: hooks may share a generateName, and some file systems are case-insensitive.
    const count = (uses.get(base.toLowerCase()) ?? 0) + 1;
    uses.set(base.toLowerCase(), count);
    const text = format === 'json' ? `${toJson(manifest, 2)}\n` : writeYaml(manifest);
    const mode = kind === 'Secret' ? 0o600 : 0o666;
    writeFileSync(join(folder, `${base}${count > 1 ? `~${count}` : ''}.${format}`), text, { mode });
  }
}
