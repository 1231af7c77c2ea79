import { join } from 'node:path';
import { readDocuments } from '../../yaml/read.ts';
import { readText } from '../paths.ts';
import { filesUnder } from '../walk.ts';
import { discreetLine, HIDDEN, literalStart, scalarsOf } from './complaints.ts';
import type { Context } from './context.ts';
import type { ValuesFile } from './helm-values.ts';

/** The chart's own words, from `fail` or `required`, or a function's, which may quote its arguments. */
const FREE_TEXT = /(execution error at \([^)]*\): |error calling (?!include|tpl)\w+: )([^]*)/;

/** Helm's error, with files under the names that the user knows. */
export function helmComplaint(context: Context, stderr: string, files: readonly ValuesFile[]): string {
  const error = stderr
    .slice(Math.max(stderr.search(/^Error: /m), 0))
    .replace(/^Error: /, '')
    .replace(/\s*Use --debug flag.*/s, '')
    .trim();
  const named = files
    .toSorted((a, b) => b.path.length - a.path.length)
    .reduce((text, { path, name }) => text.replaceAll(path, name), error);
  return context.job.options.discreet ? discreet(context, named, files) : named;
}

function discreet({ root, dir, source }: Context, error: string, files: readonly ValuesFile[]): string {
  if (error.startsWith('failed parsing --set'))
    return 'a name or value in helm.parameters is not in the syntax of --set';
  const texts = [...files.map(({ text }) => text()), readText(root, join(dir, 'values.yaml')) ?? ''];
  const values = [
    ...texts.flatMap(valuesIn),
    ...scalarsOf(source.helm?.parameters?.map(({ value }) => value)),
  ];
  const [whole, lead = '', freeText = ''] = FREE_TEXT.exec(error) ?? [];
  const lines = (whole === undefined ? error : error.slice(0, -whole.length) + lead).split('\n');
  const known = lines
    .filter(
      (line, index) =>
        index === 0 || /^(?:- |[\w-]+:$|\s+(?:line \d|executing|error calling|nil pointer))/.test(line),
    )
    .map((line) => discreetLine(line, values))
    .join(' ');
  if (whole === undefined) return known;
  const templates = filesUnder(root, dir).filter((file) => /(?:^|\/)templates\//.test(file));
  const code = templates.map((file) => readText(root, join(dir, file))).join('\n');
  const said = literalStart(freeText, code);
  return known.endsWith(lead) ? known + said : `${known} ${said === HIDDEN ? '' : said}`.trim();
}

function valuesIn(text: string): string[] {
  try {
    return scalarsOf(readDocuments(text, '').map(({ value }) => value));
  } catch {
    return scalarsOf(text);
  }
}
