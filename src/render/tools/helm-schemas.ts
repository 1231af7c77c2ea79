import { InputError } from '../../messages/errors.ts';
import { decodeText } from '../../yaml/read.ts';
import type { Context } from './context.ts';
import { type ChartFile, chartFiles } from './helm-files.ts';

export const SCHEMA_FILE = 'values.schema.json';
const BESIDE_SCHEMA = /(?:^|\/)(?:(?:Chart|requirements|values)\.yaml|\.helmignore)$/;
const REFERENCES = new Set(['$ref', '$dynamicRef', '$recursiveRef', '$schema']);
/** A reference within the same file, or to one of the JSON Schema drafts that are built into Helm. */
const NEEDS_NO_LOADING =
  /^(?:#|$|https?:\/\/json-schema\.org\/(?:draft-0[467]\/|draft\/20(?:19-09|20-12)\/)?schema(?:#|$))/;
const LEAVES_THE_CHART = /^(?:file:|\/|\.\.\/)/i;
/** Loosening a schema under one of these keywords would make the whole schema stricter, so they are dropped. */
const INVERTING = new Set(['not', 'if', 'maxContains', 'unevaluatedProperties', 'unevaluatedItems']);
/** The keys under these are property names, and the values under `HOLDS_DATA` are data. Neither are keywords. */
const HOLDS_NAMES = new Set([
  'properties',
  'patternProperties',
  'definitions',
  '$defs',
  'dependentSchemas',
  'dependencies',
]);
const HOLDS_DATA = new Set(['const', 'enum', 'default', 'examples']);

function isOutside([key, item]: readonly [string, unknown]): boolean {
  return REFERENCES.has(key) && typeof item === 'string' && !NEEDS_NO_LOADING.test(item);
}

/** The external references that Helm would load for a schema. Invalid JSON is left for Helm to report. */
export function outsideReferences(schema: string): string[] {
  const pending: unknown[] = [];
  try {
    pending.push(JSON.parse(schema));
  } catch {
    return [];
  }
  const references: string[] = [];
  for (const value of pending) {
    if (typeof value !== 'object' || value === null) continue;
    for (const [key, item] of Object.entries(value)) {
      if (typeof item !== 'string') pending.push(item);
      else if (isOutside([key, item])) references.push(item);
    }
  }
  return references;
}

function loosened(node: unknown, within: 'schema' | 'names' | 'data'): unknown {
  if (Array.isArray(node)) return node.map((item) => loosened(item, within));
  if (typeof node !== 'object' || node === null) return node;
  const entries = Object.entries(node);
  if (entries.some((entry) => entry[0] !== '$schema' && isOutside(entry))) return {};
  const kept = entries.flatMap(([key, item]) => {
    if (isOutside([key, item])) return [];
    if (within !== 'schema') return [[key, loosened(item, within === 'names' ? 'schema' : 'data')]];
    if (INVERTING.has(key) || (key === 'oneOf' && 'anyOf' in node)) return [];
    const inner = HOLDS_DATA.has(key) ? 'data' : HOLDS_NAMES.has(key) ? 'names' : 'schema';
    return [[key === 'oneOf' ? 'anyOf' : key, loosened(item, inner)]];
  });
  return Object.fromEntries(kept);
}

/** A schema with no external references, which accepts at least every value that the original accepts. */
export function withoutOutsideReferences(schema: string): string {
  return JSON.stringify(loosened(JSON.parse(schema), 'schema'));
}

/** The files that determine a chart's values and their validation. */
export function filesAboutValues(root: string, dir: string): Promise<ChartFile[]> {
  return chartFiles(root, dir, (path) => path.endsWith(SCHEMA_FILE) || BESIDE_SCHEMA.test(path));
}

/**
 * False, with a warning, if a schema has an external reference. Helm would fetch any URL or file that it names, so Helm
 * must not read that schema. The chart is not refused, because public charts often refer to Kubernetes' schemas.
 */
export function mayValidateValues(
  { warn }: Pick<Context, 'warn'>,
  aboutValues: readonly ChartFile[],
  consequence: string,
): boolean {
  let contained = true;
  for (const { name, content } of aboutValues.filter((file) => file.name.endsWith(SCHEMA_FILE))) {
    const references = outsideReferences(decodeText(content));
    if (references.some((reference) => LEAVES_THE_CHART.test(reference)))
      throw new InputError(`${name} refers to a file outside the chart, which is not allowed`);
    if (references.length === 0 || !contained) continue;
    warn('SchemaNotCheckedWarning', `${name} refers to another schema, which is not fetched: ${consequence}`);
    contained = false;
  }
  return contained;
}
