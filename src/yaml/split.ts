export interface Chunk {
  readonly text: string;
  /** The line of the file on which the chunk starts, counted from 1. */
  readonly line: number;
}

const SEPARATOR = /(?<=^|\n)\uFEFF?---(?=[\s#]|$)/g;
const NO_CONTENT = /^\s*(?:#|$)|^%/;

/** Turns a lone CR into LF. YAML counts it as a line end; otherwise one comment could swallow the rest of the file. */
export function withPlainLineEnds(text: string): string {
  return text.replace(/\r(?!\n)/g, '\n');
}

export function countLines(text: string): number {
  let count = 0;
  for (let at = text.indexOf('\n'); at >= 0; at = text.indexOf('\n', at + 1)) count++;
  return count;
}

/**
 * Splits at each `---` in the first column, as Kubernetes does before parsing. Leading comments and blank lines are
 * dropped.
 */
export function splitYaml(text: string): Chunk[] {
  const chunks: Chunk[] = [];
  let line = 1;
  for (const part of text.split(SEPARATOR)) {
    let start = 0;
    while (start < part.length) {
      const end = part.indexOf('\n', start) + 1 || part.length;
      if (!NO_CONTENT.test(part.slice(start, end))) break;
      start = end;
    }
    if (start < part.length)
      chunks.push({ text: part.slice(start), line: line + countLines(part.slice(0, start)) });
    line += countLines(part);
  }
  return chunks;
}

/** Splits a stream of JSON objects. Undefined if the text is anything else, or nests deeper than `deepest`. */
export function splitJson(text: string, deepest: number): Chunk[] | undefined {
  const chunks: Chunk[] = [];
  let [depth, start, startLine, line, inString] = [0, 0, 1, 1, false];
  for (let at = 0; at < text.length; at++) {
    const char = text.charAt(at);
    if (inString) {
      if (char === '\\') at++;
      else if (char === '"') inString = false;
    } else if (char === '\n') line++;
    else if (char === '{' || (char === '[' && depth > 0)) {
      if (depth++ === 0) [start, startLine] = [at, line];
      if (depth > deepest) return undefined;
    } else if (depth === 0) {
      if (char.trim() !== '') return undefined;
    } else if (char === '"') inString = true;
    else if ((char === '}' || char === ']') && --depth === 0)
      chunks.push({ text: text.slice(start, at + 1), line: startLine });
  }
  return depth === 0 ? chunks : undefined;
}
