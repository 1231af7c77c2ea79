import { join } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { textAt } from '../formats/fields.ts';
import type { KubeObject } from '../model/object.ts';
import type { Source } from '../model/source.ts';
import { isInside, realPath, statsOf } from '../workspace/files/paths.ts';
import type { FieldPath } from '../yaml/expand.ts';
import { type Found, type Input, readInputs } from './files.ts';
import { textOf } from './find/may-define-apps.ts';
import type { Origin } from './problem.ts';
import { fileIn, filesOf, type Reads } from './checkout/reads.ts';

/** Helm's raw output for each source, in which a `# Source:` comment names each document's template. */
export type HelmOutputs = ReadonlyMap<Source, string>;

function valuesAlong(value: unknown, path: FieldPath): unknown[] {
  const values = [value];
  for (const step of path) {
    const holder = values.at(-1);
    if (typeof holder !== 'object' || holder === null || !Object.hasOwn(holder, step)) break;
    values.push(Reflect.get(holder, step));
  }
  return values;
}

/**
 * Among a resource and its patches, the document that most likely sets the field. Names are matched loosely,
 * because Kustomize may add a prefix or suffix.
 */
function likeliest(documents: readonly Found[], object: KubeObject, path: FieldPath): Found | undefined {
  const wanted = valuesAlong(object, path);
  const rank = ({ value }: Found): number[] => {
    const given = valuesAlong(value, path);
    const namespace = textAt(value, 'metadata', 'namespace');
    return [
      Number(given.length > path.length && isDeepStrictEqual(given.at(-1), wanted.at(-1))),
      textAt(value, 'metadata', 'name').length,
      given.length,
      Number(namespace === '' || namespace === object.metadata.namespace),
      Object.keys(Object(value['spec'])).length,
    ];
  };
  const ranked = documents
    .filter(({ value }) => {
      const name = textAt(value, 'metadata', 'name');
      return value['kind'] === object.kind && name !== '' && object.metadata.name.includes(name);
    })
    .map((document) => ({ document, rank: rank(document) }));
  const order = (a: number[], b: number[]): number =>
    a.map((each, at) => (b[at] ?? 0) - each).find(Boolean) ?? 0;
  return ranked.toSorted((a, b) => order(a.rank, b.rank))[0]?.document;
}

function hasField(text: string, key: string, value: string): boolean {
  const lines = text.split('\n').map((line) => line.replaceAll(/["',\s]/g, ''));
  return lines.includes(`${key}:${value}`);
}

/**
 * The line of a field in a Helm template. A template is not valid YAML, so this searches for each key of the
 * path in turn, within the document of the object's kind.
 */
function lineInTemplate(text: string, { kind, metadata }: KubeObject, path: FieldPath): number {
  const documents = text.split(/^(?=---)/m);
  const ofKind = documents.filter((document) => hasField(document, 'kind', kind));
  const document = ofKind.find((each) => hasField(each, 'name', metadata.name)) ?? ofKind[0] ?? text;
  const lines = document.split('\n');
  let found = path.length === 0 ? lines.findIndex((line) => hasField(line, 'kind', kind)) : -1;
  for (const key of path.filter((step) => typeof step === 'string')) {
    const next = lines.findIndex(
      (line, index) =>
        index > found &&
        line
          .replace(/^[\s"-]*/, '')
          .replace('"', '')
          .startsWith(`${key}:`),
    );
    if (next >= 0) found = next;
  }
  return text.slice(0, text.indexOf(document)).split('\n').length + Math.max(found, 0);
}

function templateOf(reads: readonly Reads[], outputs: HelmOutputs, object: KubeObject): Input | undefined {
  for (const { source, tree } of reads) {
    const parts = (outputs.get(source) ?? '').split(/^# Source: /m).slice(1);
    const ofKind = parts.filter((part) => part.includes(object.kind) && part.includes(object.metadata.name));
    const part =
      ofKind.find(
        (each) =>
          hasField(each, 'kind', object.kind) &&
          hasField(each.split(/^spec:/m)[0] ?? '', 'name', object.metadata.name),
      ) ?? ofKind[0];
    // The path starts with the chart's name, not with its folder.
    const file = part && fileIn(tree, join(source.path ?? '', /\/(.*)/.exec(part)?.[1] ?? ''));
    if (file && isInside(tree.dir, file.path) && statsOf(realPath(file.path))?.isFile()) return file;
  }
  return undefined;
}

/** Maps rendered objects back to their source files. Files are read only when a location is asked for. */
export function originsOf(
  reads: readonly Reads[],
  outputs: HelmOutputs,
  fallback: Origin,
): (object: KubeObject) => Origin {
  const byKind = new Map<string, Found[]>();
  const documentsOf = (kind: string): Found[] => {
    const holdsKind = ({ path }: Input): boolean =>
      /\.(?:ya?ml|json)$/.test(path) && textOf(path).includes(kind);
    const plain = reads.filter(({ source }) => !outputs.has(source));
    const documents = byKind.get(kind) ?? readInputs(filesOf(plain).filter(holdsKind)).found;
    byKind.set(kind, documents);
    return documents;
  };
  return (object) => ({
    locate(path = []) {
      const template = templateOf(reads, outputs, object);
      if (template !== undefined)
        return `${template.shown}:${lineInTemplate(textOf(template.path), object, path)}`;
      return likeliest(documentsOf(object.kind), object, path)?.origin.locate(path) ?? fallback.locate();
    },
  });
}

/** The `FILE:LINE` in the checkout that a tool's error message refers to, if any. */
export function placeNamedIn(message: string, reads: readonly Reads[]): string | undefined {
  for (const [, name = '', line = '1'] of message.matchAll(
    /([\w@./-]+\.(?:ya?ml|json|tpl|\w*sonnet))(?::(\d+))?/g,
  ))
    for (const { source, tree } of reads)
      for (const path of [name, join(source.path ?? '', name.replace(/^[^/]*\//, ''))]) {
        const file = fileIn(tree, path);
        if (isInside(tree.dir, file.path) && statsOf(realPath(file.path))?.isFile())
          return `${file.shown}:${line}`;
      }
  return undefined;
}
