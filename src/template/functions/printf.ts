import { hex, quote } from '../go/literals.ts';
import { floatText, print, widenExponent } from '../go/print.ts';
import { type TemplateFunction, variadic } from '../go/signature.ts';
import { isNil, Struct, typeOf, type Value } from '../go/values.ts';
import { checkLength, TemplateError } from '../limits.ts';

interface Directive {
  readonly flags: string;
  readonly width: number;
  readonly precision?: number;
  readonly verb: string;
}

const DIRECTIVE = /%([-+# 0]*)(\*|\d*)(?:\.(\*|\d*))?(?:\[(\d+)\])?(.?)/gsu;
const BASES: Readonly<Record<string, readonly [number, string]>> = {
  v: [10, ''],
  d: [10, ''],
  b: [2, '0b'],
  o: [8, '0'],
  x: [16, '0x'],
  X: [16, '0X'],
};
const MOST_DIGITS = 99;

function pad(text: string, { flags, width }: Directive): string {
  const missing = Math.max(0, width - Array.from(text).length);
  return flags.includes('-')
    ? text + ' '.repeat(missing)
    : (flags.includes('0') ? '0' : ' ').repeat(missing) + text;
}

function signed(negative: boolean, digits: string, directive: Directive, zeros = true): string {
  const { flags, width } = directive;
  const plus = flags.includes('+');
  const sign = negative ? '-' : plus ? '+' : flags.includes(' ') ? ' ' : '';
  if (zeros && flags.includes('0') && !flags.includes('-'))
    return sign + digits.padStart(width - sign.length, '0');
  return pad(sign + digits, { ...directive, flags: flags.replaceAll('0', '') });
}

function formatInteger(value: bigint, directive: Directive): string | undefined {
  const { verb, flags, precision } = directive;
  if (verb === 'U') return pad(`U+${hex(Number(value), 4).toUpperCase()}`, directive);
  if (verb === 'c' || verb === 'q') {
    const char = String.fromCodePoint(value < 0n || value > 0x10ffffn ? 0xfffd : Number(value));
    return pad(verb === 'c' ? char : quote(char, "'"), directive);
  }
  const [base, prefix] = BASES[verb] ?? [];
  if (base === undefined) return undefined;
  if (value === 0n && precision === 0) return ' '.repeat(directive.width);
  const digits = (value < 0n ? -value : value).toString(base).padStart(precision ?? 0, '0');
  const text = (flags.includes('#') ? prefix : '') + (verb === 'X' ? digits.toUpperCase() : digits);
  return signed(value < 0n, text, directive, precision === undefined);
}

/** Rounds an exact half to the even digit, as Go does. JavaScript would round it up. */
function roundToEven(write: (digits: number) => string, digits: number): string {
  const [exact = '', exponent] = write(MOST_DIGITS + 1).split('e');
  const end = exact.indexOf('.') + 1 + digits;
  const kept = exact.slice(0, end).replace(/\.$/, '');
  if (!/^50*$/.test(exact.slice(end)) || /[13579]$/.test(kept)) return write(digits);
  return exponent === undefined ? kept : `${kept}e${exponent}`;
}

function floatDigits(size: number, verb: string, precision: number | undefined): string {
  const digits = Math.min(precision ?? 6, MOST_DIGITS);
  if (verb === 'e') return widenExponent(roundToEven((count) => size.toExponential(count), digits));
  if (verb === 'f' && size >= 1e21) return `${BigInt(size)}${(0).toFixed(digits).slice(1)}`;
  if (verb === 'f') return roundToEven((count) => size.toFixed(count), digits);
  if (precision === undefined) return floatText(size);
  const rounded = Number(floatDigits(size, 'e', Math.max(digits, 1) - 1));
  const plain = rounded === 0 || (rounded >= 1e-4 && rounded < 10 ** Math.max(digits, 1));
  return plain ? String(rounded) : widenExponent(rounded.toExponential());
}

function formatFloat(value: number, directive: Directive): string | undefined {
  const { verb, precision } = directive;
  if ('bxX'.includes(verb)) throw new TemplateError(`%${verb} of a float is not supported (use int)`);
  if (!'veEfFgG'.includes(verb)) return undefined;
  if (!Number.isFinite(value)) return pad(floatText(value), directive);
  const digits = floatDigits(Math.abs(value), verb.toLowerCase(), precision);
  return signed(
    value < 0 || Object.is(value, -0),
    'EG'.includes(verb) ? digits.toUpperCase() : digits,
    directive,
  );
}

function formatText(value: string, directive: Directive): string | undefined {
  const { verb, precision, flags } = directive;
  if (verb === 'x' || verb === 'X') {
    const digits = Buffer.from(value).subarray(0, precision).toString('hex');
    return pad(verb === 'X' ? digits.toUpperCase() : digits, directive);
  }
  if (!'vsq'.includes(verb)) return undefined;
  const text = precision === undefined ? value : Array.from(value).slice(0, precision).join('');
  return pad(verb === 'q' || (verb === 'v' && flags.includes('#')) ? quote(text) : text, directive);
}

function formatScalar(value: Value, directive: Directive): string {
  let text: string | undefined;
  if (typeof value === 'bigint') text = formatInteger(value, directive);
  else if (typeof value === 'number') text = formatFloat(value, directive);
  else if (typeof value === 'string' || value instanceof Struct) text = formatText(print(value), directive);
  else if (directive.verb === 'v' || (directive.verb === 't' && !isNil(value)))
    text = pad(print(value), directive);
  if (text !== undefined) return text;
  const shown = isNil(value)
    ? '<nil>'
    : `${typeOf(value)}=${formatScalar(value, { ...directive, verb: 'v' })}`;
  return `%!${directive.verb}(${shown})`;
}

function sprintf(format: string, args: readonly Value[]): string {
  let position = 0;
  let reordered = false;
  let written = 0;
  const count = (text: string): number => {
    const value = text === '*' ? args[position++] : BigInt(text.slice(0, 10));
    if (typeof value !== 'bigint' || value < 0n)
      throw new TemplateError('a * width or precision needs a non-negative int');
    checkLength(value);
    return Number(value);
  };
  const output = format.replace(
    DIRECTIVE,
    (_, flags: string, width: string, precision?: string, index?: string, verb = '') => {
      const directive = {
        // With `%v`, the `+` flag requests field names instead of a sign.
        flags: verb === 'v' ? flags.replaceAll('+', '') : flags,
        verb: String(verb),
        width: count(width),
        precision: precision === undefined ? undefined : count(precision),
      };
      if (index !== undefined) [position, reordered] = [Number(index) - 1, true];
      if (verb === '' || verb === '%') return verb === '' ? '%!(NOVERB)' : '%';
      if (position < 0 || position >= args.length)
        return `%!${directive.verb}(${index ? 'BADINDEX' : 'MISSING'})`;
      const value = args[position++];
      const leaf = (item: Value): string => {
        checkLength((written += directive.width + (directive.precision ?? 0)));
        return formatScalar(item, directive);
      };
      const text =
        verb === 'T' ? pad(typeOf(value), directive) : isNil(value) ? leaf(value) : print(value, leaf);
      checkLength((written += text.length));
      return text;
    },
  );
  if (reordered || position >= args.length) return output;
  const extra = args
    .slice(position)
    .map((value) => (isNil(value) ? '<nil>' : `${typeOf(value)}=${print(value)}`));
  return `${output}%!(EXTRA ${extra.join(', ')})`;
}

export const printf: TemplateFunction = variadic(['text'], 'any', sprintf);
