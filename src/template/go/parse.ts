import { checkDepth, TemplateError } from '../limits.ts';
import { lex, PlacedError } from './lex.ts';
import { unquote } from './literals.ts';
import {
  accept,
  type Cursor,
  expect,
  type FindFunction,
  next,
  parsePipeline,
  peek,
  unexpected,
} from './parse-pipeline.ts';
import type { Branch, Node, Program } from './syntax.ts';

interface Parser extends Cursor {
  readonly definitions: Map<string, readonly Node[]>;
}

interface Nesting {
  readonly depth: number;
  readonly inRange: boolean;
}

interface List {
  readonly nodes: Node[];
  /** The keyword that ended the list. Absent if the list ran to the end of the template. */
  readonly closer?: string;
}

function parseList(parser: Parser, nesting: Nesting): List {
  checkDepth(nesting.depth);
  const nodes: Node[] = [];
  for (let token = next(parser); token.type !== 'end'; token = next(parser)) {
    if (token.type === 'text') nodes.push({ type: 'text', text: token.text });
    else if (accept(parser, 'end')) return { nodes, closer: 'end' };
    else if (accept(parser, 'else')) return { nodes, closer: 'else' };
    else if (nesting.depth === 0 && accept(parser, 'define')) parseDefine(parser);
    else nodes.push(parseAction(parser, nesting));
  }
  return { nodes };
}

function closed(parser: Parser, { nodes, closer }: List): Node[] {
  if (closer !== 'end') throw new TemplateError(closer ? 'unexpected {{else}}' : '{{end}} is missing');
  expect(parser, '}}');
  return nodes;
}

function parseBranch(parser: Parser, type: Branch['type'], outer: Nesting): Branch {
  const inScope = parser.variables.length;
  const nesting = { ...outer, depth: outer.depth + 1 };
  const pipeline = parsePipeline(parser, '}}', nesting.depth, type === 'range');
  const list = parseList(parser, { ...nesting, inRange: outer.inRange || type === 'range' });
  let otherwise: Node[] = [];
  if (list.closer !== 'else') {
    closed(parser, list);
  } else if (type !== 'range' && accept(parser, type)) {
    otherwise = [parseBranch(parser, type, nesting)];
  } else {
    expect(parser, '}}');
    otherwise = closed(parser, parseList(parser, nesting));
  }
  parser.variables.length = inScope;
  return { type, pipeline, body: list.nodes, otherwise };
}

function parseName(parser: Parser): string {
  const token = next(parser);
  if (token.type !== 'quoted' || token.text.startsWith("'")) throw unexpected(token);
  return unquote(token.text);
}

function isBlank(nodes: readonly Node[]): boolean {
  return nodes.every((node) => node.type === 'text' && node.text.trim() === '');
}

function parseDefinition(parser: Parser, name: string, depth: number): void {
  const outer = parser.variables;
  parser.variables = ['$'];
  const body = closed(parser, parseList(parser, { depth: depth + 1, inRange: false }));
  parser.variables = outer;
  if (isBlank(parser.definitions.get(name) ?? [])) parser.definitions.set(name, body);
  else if (!isBlank(body)) throw new TemplateError(`template "${name.slice(0, 100)}" is defined twice`);
}

function parseDefine(parser: Parser): void {
  const name = parseName(parser);
  expect(parser, '}}');
  parseDefinition(parser, name, 0);
}

function parseCall(parser: Parser, defines: boolean, depth: number): Node {
  const { at } = peek(parser);
  const name = parseName(parser);
  const pipeline = !defines && accept(parser, '}}') ? undefined : parsePipeline(parser, '}}', depth);
  if (defines) parseDefinition(parser, name, depth);
  return { type: 'template', name, pipeline, at };
}

function parseAction(parser: Parser, nesting: Nesting): Node {
  for (const type of ['if', 'with', 'range'] as const) {
    if (accept(parser, type)) return parseBranch(parser, type, nesting);
  }
  for (const type of ['break', 'continue'] as const) {
    if (!accept(parser, type)) continue;
    if (!nesting.inRange) throw new TemplateError(`{{${type}}} outside {{range}}`);
    expect(parser, '}}');
    return { type };
  }
  if (accept(parser, 'template')) return parseCall(parser, false, nesting.depth);
  if (accept(parser, 'block')) return parseCall(parser, true, nesting.depth);
  if (accept(parser, 'define')) throw new TemplateError('{{define}} inside another block');
  return { type: 'action', pipeline: parsePipeline(parser, '}}', nesting.depth) };
}

/** Parses Go's text/template language. */
export function parse(source: string, findFunction: FindFunction): Program {
  const parser: Parser = {
    tokens: lex(source),
    index: 0,
    variables: ['$'],
    definitions: new Map(),
    findFunction,
  };
  try {
    const { nodes, closer } = parseList(parser, { depth: 0, inRange: false });
    if (closer !== undefined) throw new TemplateError(`unexpected {{${closer}}}`);
    return { body: nodes, definitions: parser.definitions };
  } catch (error) {
    throw error instanceof TemplateError ? new PlacedError(error.message, peek(parser, -1).at) : error;
  }
}
