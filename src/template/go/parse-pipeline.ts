import { checkDepth, TemplateError } from '../limits.ts';
import type { Token } from './lex.ts';
import { parseDecimal, parseInteger, unquote } from './literals.ts';
import type { TemplateFunction } from './signature.ts';
import type { Command, Operand, Pipeline, Term } from './syntax.ts';
import type { Value } from './values.ts';

const CONSTANTS: ReadonlyMap<string, Value> = new Map([
  ['true', true],
  ['false', false],
  ['nil', null],
]);
const MOST_VARIABLES = 1000;

/** Looks up a template function. Throws if there is none of that name. */
export type FindFunction = (name: string) => TemplateFunction;

export interface Cursor {
  readonly tokens: readonly Token[];
  readonly findFunction: FindFunction;
  index: number;
  /** The variables in scope. */
  variables: string[];
}

export function peek({ tokens, index }: Cursor, ahead = 0): Token {
  return tokens[index + ahead] ?? { type: 'end', text: '', at: tokens.at(-1)?.at ?? 0, spaced: false };
}

export function next(cursor: Cursor): Token {
  const token = peek(cursor);
  cursor.index++;
  return token;
}

function isMark(token: Token, text: string): boolean {
  return token.type !== 'text' && token.text === text;
}

export function accept(cursor: Cursor, text: string): boolean {
  const found = isMark(peek(cursor), text);
  if (found) cursor.index++;
  return found;
}

export function unexpected({ type, text }: Token): TemplateError {
  const literal = type === 'quoted' || type === 'number' || type === 'text';
  return new TemplateError(`unexpected ${literal ? 'literal' : text.slice(0, 100) || 'end of the template'}`);
}

export function expect(cursor: Cursor, text: string): void {
  if (!accept(cursor, text)) throw unexpected(next(cursor));
}

function numberOf(text: string): Value {
  const value =
    parseInteger(text) ?? (/[.e]/i.test(text) ? parseDecimal(text.replaceAll('_', '')) : undefined);
  if (value === undefined) throw new TemplateError('bad number');
  return value;
}

function quotedOf(literal: string): Value {
  const text = unquote(literal);
  if (!literal.startsWith("'")) return text;
  if (Array.from(text).length !== 1)
    throw new TemplateError(`single quotes hold one character; write a string in double quotes`);
  return BigInt(text.codePointAt(0) ?? 0);
}

function checkDeclared(cursor: Cursor, name: string): void {
  if (!cursor.variables.includes(name)) throw new TemplateError(`undefined variable "${name.slice(0, 100)}"`);
}

function parseTerm(cursor: Cursor, token: Token, depth: number): Term {
  const { type, text } = token;
  if (type === 'field') return { type: 'dot' };
  if (type === 'number') return { type: 'constant', value: numberOf(text) };
  if (type === 'quoted') return { type: 'constant', value: quotedOf(text) };
  if (type === 'word' && CONSTANTS.has(text)) return { type: 'constant', value: CONSTANTS.get(text) };
  if (type === 'word') return { type: 'function', name: text, target: cursor.findFunction(text) };
  if (isMark(token, '(')) return { type: 'group', pipeline: parsePipeline(cursor, ')', depth + 1) };
  if (type !== 'variable') throw unexpected(token);
  checkDeclared(cursor, text);
  return { type: 'variable', name: text };
}

function parseOperand(cursor: Cursor, depth: number): Operand {
  const token = next(cursor);
  const term = parseTerm(cursor, token, depth);
  const fields = token.type === 'field' && token.text !== '.' ? [token.text.slice(1)] : [];
  while (peek(cursor).type === 'field' && !peek(cursor).spaced) {
    const field = next(cursor);
    if (field.text === '.' || token.text === '.' || term.type === 'constant') throw unexpected(field);
    fields.push(field.text.slice(1));
  }
  return { term, fields, at: token.at };
}

function parseCommand(cursor: Cursor, closer: string, depth: number): Command {
  const head = parseOperand(cursor, depth);
  if (head.term.type === 'constant' && head.term.value === null)
    throw new TemplateError('nil is not a command');
  const args: Operand[] = [];
  while (!isMark(peek(cursor), closer) && !isMark(peek(cursor), '|')) {
    if (!peek(cursor).spaced) throw unexpected(next(cursor));
    args.push(parseOperand(cursor, depth));
  }
  return { head, args };
}

function parseDeclaration(cursor: Cursor, inRange: boolean): Omit<Pipeline, 'commands'> {
  const count = inRange && isMark(peek(cursor, 1), ',') ? 2 : 1;
  const names = [peek(cursor), peek(cursor, 2)].slice(0, count);
  const sign = peek(cursor, 2 * count - 1);
  const assigns = isMark(sign, '=');
  if (names.some(({ type }) => type !== 'variable') || !(assigns || isMark(sign, ':='))) {
    return { variables: [], assigns: false };
  }
  cursor.index += 2 * count;
  const variables = names.map(({ text }) => text);
  if (assigns) for (const name of variables) checkDeclared(cursor, name);
  else cursor.variables.push(...variables);
  if (cursor.variables.length > MOST_VARIABLES)
    throw new TemplateError(`more than ${MOST_VARIABLES} variables`);
  return { variables, assigns };
}

/** Parses a pipeline, and consumes the `closer` that ends it. */
export function parsePipeline(cursor: Cursor, closer: string, depth: number, inRange = false): Pipeline {
  checkDepth(depth);
  const declaration = parseDeclaration(cursor, inRange);
  const commands = [parseCommand(cursor, closer, depth)];
  while (accept(cursor, '|') && !isMark(peek(cursor), closer)) {
    const command = parseCommand(cursor, closer, depth);
    const { term, fields } = command.head;
    if (term.type === 'constant' || (term.type === 'dot' && fields.length === 0)) {
      throw new TemplateError('a function must follow |');
    }
    commands.push(command);
  }
  expect(cursor, closer);
  return { ...declaration, commands };
}
