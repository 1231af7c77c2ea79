/**
 * Plain scalars as go-yaml 2, and therefore Kubernetes, reads them: YAML 1.1, but with no base 60 and with dates as
 * strings.
 */

type Scalar = string | number | bigint | boolean | null;

const WORDS: ReadonlyMap<string, Scalar> = new Map([
  ...words('y Y yes Yes YES on On ON true True TRUE', true),
  ...words('n N no No NO off Off OFF false False FALSE', false),
  ...words('~ null Null NULL', null),
  ...words('.nan .NaN .NAN', NaN),
  ...words('.inf .Inf .INF +.inf +.Inf +.INF', Infinity),
  ...words('-.inf -.Inf -.INF', -Infinity),
]);
const INTEGER = /^([-+]?)(0x[\da-f]+|0b[01]+|0o[0-7]+|0[0-7]*|[1-9]\d*)$/i;
const FLOAT = /^[-+]?(?:\.\d+|\d+(?:\.\d*)?)(?:e[-+]?\d+)?$/i;
const FRACTION = /^\.\d+(?:_\d+)*(?:e[-+]?\d+(?:_\d+)*)?$/i;
const LONGEST_INTEGER = 128;

function words(list: string, value: Scalar): [string, Scalar][] {
  return list.split(' ').map((word) => [word, value]);
}

export function plainScalar(text: string): Scalar {
  const word = WORDS.get(text);
  if (word !== undefined) return word;
  if (!/^[-+\d]/.test(text) && !FRACTION.test(text)) return text;
  // Go also accepts a sign after `0b`.
  const digits = text.replaceAll('_', '').replace(/^0b([-+])/, (_, sign: string) => `${sign}0b`);
  return integer(digits) ?? float(digits) ?? text;
}

function integer(digits: string): number | bigint | undefined {
  const [, sign, body] = (digits.length <= LONGEST_INTEGER && INTEGER.exec(digits)) || [];
  if (body === undefined) return undefined;
  const size = BigInt(body.replace(/^0(?=\d)/, '0o'));
  const value = sign === '-' ? -size : size;
  if (BigInt.asIntN(64, value) === value) return Number.isSafeInteger(Number(value)) ? Number(value) : value;
  // Go reads integers up to 2^64 as unsigned, and Kubernetes then stores those as floats.
  return sign === '' && BigInt.asUintN(64, value) === value ? Number(value) : undefined;
}

function float(digits: string): number | undefined {
  const value = FLOAT.test(digits) ? Number(digits) : NaN;
  // Adding 0 turns -0 into 0.
  return Number.isFinite(value) ? value + 0 : undefined;
}
