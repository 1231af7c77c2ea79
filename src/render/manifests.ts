import { setImmediate } from 'node:timers/promises';
import { InputError } from '../messages/errors.ts';
import { typeName } from '../model/field-problems.ts';
import { Annotation } from '../model/names.ts';
import type { KubeObject } from '../model/object.ts';
import { fieldAt, isRecord } from '../formats/fields.ts';
import type { Budget } from '../yaml/budget.ts';
import { eachDocument, type YamlDocument } from '../yaml/read.ts';
import { LIMITS } from '../workspace/limits.ts';

/** Builds the error for a field of the current document. */
type Fault = (path: readonly string[], problem: string) => InputError;

/** Parsing is synchronous, which is several times faster, so it yields to the event loop this often. */
export const SLICE_MS = 20;

/** Parses a text that may take seconds, yielding between documents so that heartbeats and other apps can run. */
export async function readInSlices(text: string, fileName: string, budget?: Budget): Promise<YamlDocument[]> {
  const documents: YamlDocument[] = [];
  let pausedAt = performance.now();
  for (const document of eachDocument(text, fileName, budget)) {
    documents.push(document);
    if (performance.now() - pausedAt < SLICE_MS) continue;
    await setImmediate();
    pausedAt = performance.now();
  }
  return documents;
}

/** The validated manifests of a YAML or JSON text, with Lists flattened. */
export async function readManifests(text: string, fileName: string, budget?: Budget): Promise<KubeObject[]> {
  return manifestsOf(await readInSlices(text, fileName, budget), text, fileName);
}

export function manifestsOf(
  documents: readonly { readonly value: unknown; readonly line: number }[],
  text: string,
  fileName: string,
): KubeObject[] {
  return documents.flatMap(({ value, line }) => {
    const fault: Fault = (path, problem) =>
      new InputError(
        `${fileName}:${lineOfField(text, line, path)}: ${path.join('.') || 'a manifest'} ${problem}`,
      );
    return value === null || value === undefined ? [] : flatten(value, fault, 0);
  });
}

/** Whether a value has any of the fields that every manifest has. */
export function looksLikeManifest(value: unknown): boolean {
  if (Array.isArray(value))
    return value.some((item) => isRecord(item) && 'apiVersion' in item && 'kind' in item);
  return isRecord(value) && ('apiVersion' in value || 'kind' in value || 'metadata' in value);
}

function flatten(value: unknown, fault: Fault, depth: number): KubeObject[] {
  if (!isRecord(value)) throw fault([], `must be an object, got ${typeName(value)}`);
  const items = value['items'];
  const named = isRecord(value['metadata']) && typeof value['metadata']['name'] === 'string';
  const isList = String(value['kind']).endsWith('List');
  if (Array.isArray(items) && (isList || !named)) {
    if (depth >= LIMITS.listDepth) throw fault([], `nests more than ${LIMITS.listDepth} Lists`);
    return items.flatMap((item, index) =>
      flatten(item, (path, problem) => fault(['items', String(index), ...path], problem), depth + 1),
    );
  }
  if (isList && !named && (items === null || items === undefined)) return [];
  return [checked(value, fault)];
}

function checked(value: Record<string, unknown>, fault: Fault): KubeObject {
  const apiVersion = requiredText(value['apiVersion'], ['apiVersion'], fault);
  const kind = requiredText(value['kind'], ['kind'], fault);
  const given = value['metadata'] ?? {};
  if (!isRecord(given)) throw fault(['metadata'], `must be an object, got ${typeName(given)}`);
  const metadata = { ...given };
  for (const field of ['name', 'generateName', 'namespace']) {
    const text = metadata[field];
    if (text === null) delete metadata[field];
    else if (text !== undefined && typeof text !== 'string') throw notText(text, ['metadata', field], fault);
  }
  for (const field of ['labels', 'annotations']) {
    if (metadata[field] === null) delete metadata[field];
    else if (field in metadata) metadata[field] = textMap(metadata[field], ['metadata', field], fault);
  }
  // A hook may have no name: the sync generates one.
  const isHook = [Annotation.hook, Annotation.helmHook].some((key) => fieldAt(metadata, 'annotations', key));
  const name =
    metadata['generateName'] || isHook
      ? ((metadata['name'] as string | undefined) ?? '')
      : requiredText(metadata['name'], ['metadata', 'name'], fault);
  return { ...value, apiVersion, kind, metadata: { ...metadata, name } };
}

function requiredText(value: unknown, path: readonly string[], fault: Fault): string {
  if (value === undefined || value === null || value === '') throw fault(path, 'is missing');
  if (typeof value !== 'string') throw notText(value, path, fault);
  return value;
}

function textMap(value: unknown, path: readonly string[], fault: Fault): Record<string, string> {
  if (!isRecord(value)) throw fault(path, `must be a map, got ${typeName(value)}`);
  return Object.fromEntries(
    Object.entries(value).map(([key, item]) => {
      if (item !== null && typeof item !== 'string') throw notText(item, [...path, key], fault);
      return [key, item ?? ''];
    }),
  );
}

// The value is left out, because it may be secret and the message ends up in the Application's status.
function notText(value: unknown, path: readonly string[], fault: Fault): InputError {
  const advice = typeof value === 'object' ? '' : ' (quote it)';
  return fault(path, `must be a string, got ${typeName(value)}${advice}`);
}

/** The line of a field in the document that begins at line `start`, or of its nearest parent that can be found. */
function lineOfField(text: string, start: number, path: readonly string[]): number {
  if (path[0] === 'items') return start;
  const lines = text.split('\n');
  let found = start;
  for (const key of path) {
    const spellings = [`${key}:`, `"${key}":`, `'${key}':`];
    let index = found - 1;
    while (index < lines.length && !spellings.some((spelling) => lines[index]?.includes(spelling))) {
      if (index >= start && lines[index]?.startsWith('---')) return found;
      index += 1;
    }
    if (index === lines.length) return found;
    found = index + 1;
  }
  return found;
}
