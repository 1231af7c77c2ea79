import { mkdir, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { decodeText } from '../../yaml/read.ts';
import type { ChartFile } from './helm-files.ts';
import { outsideReferences, SCHEMA_FILE, withoutOutsideReferences } from './helm-schemas.ts';

/**
 * Writes a copy of a chart with no templates, and with external references removed from its schemas. Helm validates the
 * values against this copy; the real chart is then rendered with validation turned off.
 */
export async function writeSchemaChart(aboutValues: readonly ChartFile[], into: string): Promise<void> {
  for (const { name, content } of aboutValues) {
    // Helm itself refuses a package that contains such a path.
    if (name.split('/').includes('..')) continue;
    const path = join(into, name.replaceAll(/\.tgz\/[^/]+\//g, '-unpacked/'));
    const schema = name.endsWith(SCHEMA_FILE) ? decodeText(content) : '';
    await mkdir(dirname(path), { recursive: true });
    await writeFile(path, outsideReferences(schema).length > 0 ? withoutOutsideReferences(schema) : content);
  }
}
