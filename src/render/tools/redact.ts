import { isRecord } from '../../formats/fields.ts';
import { type Confidential, HIDDEN, hideValues } from '../../messages/hide-values.ts';

const LONGEST_LINE = 4000;
const FILE_OR_FIELD = /(?<![\w./@-])[\w./@-]+\.(?:ya?ml|json|tpl|txt|jsonnet|libsonnet)\b|<\$?\.[\w.]+>/g;
const QUOTED = /"(?:[^"\\]|\\.)*(?:"|$)|`[^`]*(?:`|$)|(?<!\w)'.*?(?:'(?!\w)|$)/g;
/** A quoted text after one of these words is a name, and may be shown. */
const BEFORE_NAME = /\b(?:executing|template|function|unknown field|import|at|propert(?:y|ies)) $/;
/** Matches the rest of a line from where Go starts to print a value. */
const DUMP = /\bmap\[.*|\{(?!\}).*|(?<=iterate over |invalid value; |invalid map key: |, value: ).*/;

/** All strings and numbers in a value, with multi-line strings split into lines. */
export function scalarsOf(value: unknown): string[] {
  if (Array.isArray(value)) return value.flatMap(scalarsOf);
  if (isRecord(value)) return Object.values(value).flatMap(scalarsOf);
  const isScalar = typeof value === 'string' || typeof value === 'number' || typeof value === 'bigint';
  return isScalar
    ? String(value)
        .split('\n')
        .map((line) => line.trim())
    : [];
}

/** Redacts a line of a tool's error: hides quoted text, dumped values and `confidential`. File and field names stay. */
export function redactLine(
  line: string,
  confidential: Confidential,
  isName: (quoted: string) => boolean = () => false,
): string {
  const short = line.slice(0, LONGEST_LINE);
  const unquoted = short
    .replaceAll(QUOTED, (quoted, at: number) =>
      isName(quoted.slice(1, -1)) || (BEFORE_NAME.test(short.slice(0, at)) && /^.[\w./$ -]*.$/.test(quoted))
        ? quoted
        : HIDDEN,
    )
    .replace(DUMP, HIDDEN);
  const { secrets = [], values = [], names = [] } = confidential;
  const places = (unquoted.match(FILE_OR_FIELD) ?? []).filter(
    (place) => !values.includes(place) && !secrets.includes(place),
  );
  return hideValues(unquoted, { secrets, values, names: [...names, ...places] });
}

/**
 * Keeps the start of a message that appears as a string literal in `code`. The rest was computed, and may be secret.
 */
export function literalStart(message: string, code: string): string {
  const words = message
    .trim()
    .slice(0, LONGEST_LINE)
    .split(/(?=\s)/);
  const isLiteral = (text: string): boolean =>
    ['"', "'", '`', '"\\n'].some((quote) => code.includes(quote + text));
  let kept = '';
  for (const word of words) {
    if (!isLiteral(kept + word)) return `${kept} ${HIDDEN}`.trim();
    kept += word;
  }
  return kept;
}
