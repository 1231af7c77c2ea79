import { legacyHookDecode } from '@exodus/bytes/encoding-lite.js';
import { type LoadOptions, loadAll, YAMLException } from 'js-yaml';
import { InputError } from '../messages/errors.ts';
import { fromJson } from '../formats/json.ts';
import { aliasedIn, type Budget, newBudget, TOO_DEEP, TOO_MANY_ALIASES } from './budget.ts';
import { expand } from './expand.ts';
import { locatorOf } from './locate.ts';
import { loadOptions, NESTING_LIMIT } from './schema.ts';
import { refuseOversized } from './size.ts';
import { type Chunk, splitJson, splitYaml, withPlainLineEnds } from './split.ts';

export interface YamlDocument {
  readonly value: unknown;
  /** The line on which its content starts, counted from 1. */
  readonly line: number;
}

/** The text exceeds a limit or has an unsupported encoding. It may still be valid YAML. */
export class UnreadableTextError extends InputError {}

class AliasLimitError extends UnreadableTextError {}

export const SIZE_LIMIT = 100 * 2 ** 20;

/** Decodes as UTF-8, unless a byte order mark names another encoding. */
export function decodeText(bytes: Uint8Array): string {
  return legacyHookDecode(bytes);
}

/**
 * Parses all documents of a YAML or JSON text, skipping empty and null ones. Errors never quote the text. Files that
 * are in memory together must share a `budget`.
 */
export function readDocuments(text: string, fileName: string, budget?: Budget): YamlDocument[] {
  return [...eachDocument(text, fileName, budget)];
}

/** Like `readDocuments`, but parses each document only when it is asked for. */
export function* eachDocument(text: string, fileName: string, budget = newBudget()): Generator<YamlDocument> {
  if (text.length > SIZE_LIMIT) throw new InputError(`${fileName}: larger than ${SIZE_LIMIT / 2 ** 20} MiB`);
  const clean = withPlainLineEnds(text.replace(/^\uFEFF/, ''));
  for (const { value, line } of readJsonStream(clean, fileName) ?? readYamlStream(clean, fileName, budget)) {
    if (value === null || value === undefined) continue;
    const expanded = expand(value, budget, (reason, path, isPastLimit) => {
      const Fault = isPastLimit ? UnreadableTextError : InputError;
      throw new Fault(`${fileName}:${locatorOf(clean)(line, path)}: ${reason}`);
    });
    yield { line, value: expanded };
  }
}

/** Parses a text that may have at most one document. Undefined if it has none. */
export function readYaml(text: string, fileName: string, budget?: Budget): unknown {
  const [first, second] = readDocuments(text, fileName, budget);
  if (second !== undefined) throw new InputError(`${fileName}:${second.line}: expected only one document`);
  return first?.value;
}

function readJsonStream(text: string, fileName: string): YamlDocument[] | undefined {
  if (!text.trimStart().startsWith('{')) return undefined;
  const chunks = splitJson(text, NESTING_LIMIT);
  for (const chunk of chunks ?? []) refuseOversized(chunk, fileName);
  try {
    return chunks?.map(({ text: json, line }) => ({ value: fromJson(json), line }));
  } catch {
    // It may be YAML in flow style. If not, the YAML parser reports the error with its line.
    return undefined;
  }
}

function* readYamlStream(text: string, fileName: string, budget: Budget): Generator<YamlDocument> {
  const options = loadOptions();
  for (const chunk of splitYaml(text)) {
    for (const value of parse(chunk, fileName, options)) {
      const aliased = mayHaveAliases(chunk.text) ? aliasedIn(value, chunk.text.length) : 0;
      const place = `${fileName}:${chunk.line}`;
      if (aliased === undefined) throw new UnreadableTextError(`${place}: ${TOO_DEEP}`);
      if (aliased > budget.aliased) throw new AliasLimitError(`${place}: ${TOO_MANY_ALIASES}`);
      budget.aliased -= aliased;
      yield { value, line: chunk.line };
    }
  }
}

/**
 * Checks only the alias limit of a file that another program will parse. Other errors are left for that program to
 * report.
 */
export function refuseAliasBomb(text: string, fileName: string, budget: Budget): void {
  if (!mayHaveAliases(text)) return;
  try {
    Array.from(readYamlStream(withPlainLineEnds(text), fileName, budget), () => undefined);
  } catch (error) {
    if (error instanceof AliasLimitError || !(error instanceof InputError)) throw error;
  }
}

function mayHaveAliases(text: string): boolean {
  return text.includes('&') && text.includes('*');
}

function parse(chunk: Chunk, fileName: string, options: LoadOptions): unknown[] {
  refuseOversized(chunk, fileName);
  try {
    return loadAll(chunk.text, null, options);
  } catch (error) {
    if (!(error instanceof YAMLException)) throw error;
    const { line, position, buffer } = error.mark;
    // js-yaml gives no line number for a NUL, and one too many for an error at the end of the text.
    const before = error.reason.startsWith('null byte')
      ? buffer.slice(0, position).split('\n').length - 1
      : line;
    const last = chunk.text.trimEnd().split('\n').length - 1;
    const near = chunk.text
      .split('\n', before + 1)
      .slice(-2)
      .join('');
    const hint = near.includes('\u00A0') ? ' (a no-break space is here or on the line before)' : '';
    const Fault = /^(?:nesting exceeded|null byte)|non-printable/.test(error.reason)
      ? UnreadableTextError
      : InputError;
    throw new Fault(`${fileName}:${chunk.line + Math.min(before, last)}: ${reasonOf(error)}${hint}`);
  }
}

function reasonOf({ reason }: YAMLException): string {
  if (reason.startsWith('nesting exceeded')) return TOO_DEEP;
  if (reason.startsWith('null byte'))
    return 'null byte in the text (UTF-16 needs a byte order mark: save it as UTF-8)';
  if (reason.startsWith('unidentified alias')) return 'unknown alias (quote a value that starts with *)';
  if (reason.startsWith('end of the stream'))
    return 'not YAML: this line or the one before should be "key: value"';
  // js-yaml quotes the source only in its errors about tags, so replace those.
  if (/\btag\b/i.test(reason)) return 'invalid tag (quote a value that starts with !)';
  return reason;
}
