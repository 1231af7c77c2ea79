import { loadAll, type State } from 'js-yaml';
import type { FieldPath } from './expand.ts';
import { loadOptions } from './schema.ts';
import { type Chunk, splitYaml, withPlainLineEnds } from './split.ts';

interface Node {
  /** Counted from 0. */
  readonly line: number;
  readonly children: Node[];
  value?: unknown;
  isKey?: boolean;
}

/** The line of a field in the document that starts at `documentLine`, or of its nearest parent that exists. */
export type Locator = (documentLine: number, path: FieldPath) => number;

/** The locator parses a document again on first use, so use it only for errors. */
export function locatorOf(text: string): Locator {
  let chunks: readonly Chunk[] | undefined;
  const outlines = new Map<number, Node | undefined>();
  return (documentLine, path) => {
    chunks ??= splitYaml(withPlainLineEnds(text));
    if (!outlines.has(documentLine)) {
      // A stream of JSON objects is one chunk, so the document may start in the middle of its chunk.
      const chunk = chunks.findLast(({ line }) => line <= documentLine);
      outlines.set(
        documentLine,
        chunk &&
          outline(
            chunk.text
              .split('\n')
              .slice(documentLine - chunk.line)
              .join('\n'),
          ),
      );
    }
    return documentLine + linesDown(outlines.get(documentLine), path);
  };
}

function linesDown(top: Node | undefined, path: FieldPath): number {
  let node = top;
  let line = 0;
  for (const step of path) {
    while (node?.children.length === 1 && node.children[0]?.value === node.value) node = node.children[0];
    const children = node?.children ?? [];
    const isList = Array.isArray(node?.value);
    const index = isList
      ? Number(step)
      : children.findLastIndex((child) => child.isKey === true && String(child.value) === String(step));
    const found = children[index];
    if (found === undefined) break;
    line = found.line;
    node = isList ? found : children[index + 1];
  }
  return line;
}

function outline(text: string): Node | undefined {
  const root: Node = { line: 0, children: [] };
  const open = [root];
  const colon = /[ \t]*:/y;
  function listener(event: 'open' | 'close', state: State): void {
    if (event === 'open') {
      const node = { line: state.line, children: [] };
      open.at(-1)?.children.push(node);
      open.push(node);
      return;
    }
    const node = open.pop() ?? root;
    colon.lastIndex = state.position;
    node.value = state.result;
    node.isKey = state.kind === 'scalar' && colon.test(state.input);
  }
  try {
    loadAll(text, null, { ...loadOptions(), listener });
  } catch {
    // The part parsed before the error is still useful: in a stream of JSON objects, it is the whole first object.
  }
  return root.children[0];
}
