import { join } from 'node:path';
import { HIDDEN } from '../../messages/hide-values.ts';
import { type Budget, newBudget } from '../../yaml/budget.ts';
import { readDocuments } from '../../yaml/read.ts';
import { readText } from '../../workspace/files/paths.ts';
import { filesUnder } from '../../workspace/files/walk.ts';
import { redactLine, literalStart, scalarsOf } from './redact.ts';
import type { Context } from './context.ts';
import type { ValuesFile } from './helm-values.ts';

/** A message from the chart's `fail` or `required`, or from a template function. Either may quote values. */
const FREE_TEXT = /(execution error at \([^)]*\): |error calling (?!include|tpl)\w+: )([^]*)/;

/** Errors of Go's built-in template functions, which name types but no values. */
const FIXED_TEXT =
  /^(?:index of (?:untyped )?nil|len of nil pointer|(?:incompatible|invalid) types? for comparison|runtime error: invalid memory address|interface conversion: interface \{\} is [\w[\]{} ]+, not [\w[\]{} ]+)/;

const DETAIL = /^(?:- |[\w-]+:$|\s+(?:line \d|executing|error calling|nil pointer))/;
/** Helm 4 puts the cause on the line after this one. */
const BEFORE_CAUSE = /^\s+executing .*:$/;

interface Inputs {
  readonly files: readonly ValuesFile[];
  /** The folders with the dependencies' files. */
  readonly unpacked: readonly string[];
}

/**
 * Helm's error, with temporary file paths replaced by the names that the user knows, and redacted if `discreet` is set.
 */
export function describeHelmError(context: Context, stderr: string, inputs: Inputs): string {
  const error = stderr
    .slice(Math.max(stderr.search(/^Error: /m), 0))
    .replace(/^Error: /, '')
    .replace(/\s*Use --debug flag.*/s, '')
    .trim();
  const named = inputs.files
    .toSorted((a, b) => b.path.length - a.path.length)
    .reduce((text, { path, name }) => text.replaceAll(path, name), error);
  return context.job.options.discreet ? redacted(context, named, inputs) : named;
}

function redacted(
  { root, dir, source, request }: Context,
  error: string,
  { files, unpacked }: Inputs,
): string {
  if (error.startsWith('failed parsing --set'))
    return 'a name or value in helm.parameters is not in the syntax of --set';
  const texts = [...files.map(({ text }) => text()), readText(root, join(dir, 'values.yaml')) ?? ''];
  const budget = newBudget();
  const values = [
    ...texts.flatMap((text) => valuesIn(text, budget)),
    ...scalarsOf(source.helm?.parameters?.map(({ value }) => value)),
  ];
  const names = [source.helm?.releaseName || request.app.name, ...files.map(({ name }) => name)];
  const [whole, lead = '', freeText = ''] = FREE_TEXT.exec(error) ?? [];
  const lines = (whole === undefined ? error : error.slice(0, -whole.length) + lead).split('\n');
  const known = lines
    .filter((line, index) => index === 0 || DETAIL.test(line) || BEFORE_CAUSE.test(lines[index - 1] ?? ''))
    .map((line) => redactLine(line.trimStart(), { values, names }))
    .join(' ');
  if (whole === undefined) return known;
  const code = [templatesIn(root, dir), ...unpacked.map((folder) => templatesIn(folder, folder))].join('\n');
  const said = FIXED_TEXT.exec(freeText)?.[0] ?? literalStart(freeText, code);
  return known.endsWith(lead) ? known + said : `${known} ${said === HIDDEN ? '' : said}`.trim();
}

function templatesIn(root: string, dir: string): string {
  const templates = filesUnder(root, dir).filter((file) => /(?:^|\/)templates\//.test(file));
  return templates.map((file) => readText(root, join(dir, file))).join('\n');
}

function valuesIn(text: string, budget: Budget): string[] {
  try {
    return scalarsOf(readDocuments(text, '', budget).map(({ value }) => value));
  } catch {
    return scalarsOf(text);
  }
}
