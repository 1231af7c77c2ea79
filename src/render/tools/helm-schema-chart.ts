import { mkdir, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { decodeText } from '../../yaml/read.ts';
import type { ChartFile } from './helm-files.ts';
import { outsideReferences, SCHEMA_FILE, withoutOutsideReferences } from './helm-schemas.ts';

/**
 * Writes a chart with no templates, whose schemas load nothing. Helm judges on it the values of a chart that has to be
 * rendered without validation.
 */
export async function writeSchemaChart(aboutValues: readonly ChartFile[], into: string): Promise<void> {
  for (const { name, content } of aboutValues) {
    // Helm refuses a package with such a name.
    if (name.split('/').includes('..')) continue;
    const path = join(into, name.replaceAll(/\.tgz\/[^/]+\//g, '-unpacked/'));
    const schema = name.endsWith(SCHEMA_FILE) ? decodeText(content) : '';
    await mkdir(dirname(path), { recursive: true });
    await writeFile(path, outsideReferences(schema).length > 0 ? withoutOutsideReferences(schema) : content);
  }
}
