import { loadAll, type State } from 'js-yaml';
import type { FieldPath } from './expand.ts';
import { loadOptions } from './schema.ts';
import { splitYaml, withPlainLineEnds } from './split.ts';

interface Node {
  /** From 0. */
  readonly line: number;
  readonly children: Node[];
  value?: unknown;
  isKey?: boolean;
}

/**
 * The line of a field in the document that starts at `documentLine`, or of its nearest parent that is there.
 * It parses again, so it is for errors only.
 */
export function lineOfPath(text: string, documentLine: number, path: FieldPath): number {
  const rest = withPlainLineEnds(text)
    .split('\n')
    .slice(documentLine - 1)
    .join('\n');
  let node = outline(splitYaml(rest)[0]?.text ?? '');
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
  return documentLine + line;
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
    // What was read before the fault still helps: in a stream of JSON objects, it is the whole first one.
  }
  return root.children[0];
}
