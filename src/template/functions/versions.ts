import semver from 'semver';
import { fn, type Functions } from '../go/signature.ts';
import { Struct, type Value } from '../go/values.ts';
import { TemplateError } from '../limits.ts';

const LONGEST_TEXT = 1000;
const LABELS = String.raw`(?:-([\da-z-]+(?:\.[\da-z-]+)*))?(?:\+([\da-z-]+(?:\.[\da-z-]+)*))?`;
const VERSION = new RegExp(String.raw`^v?(\d{1,15})(?:\.(\d{1,15}))?(?:\.(\d{1,15}))?${LABELS}$`, 'i');
const CONDITION = /^(!=|>=|=>|<=|=<|~>|[=><~^]|)v?((?:\d+|[x*])(?:\.(?:\d+|[x*])){0,2})([-+].*)?$/i;

class Version extends Struct {
  readonly type = '*semver.Version';
  readonly original: string;
  readonly numbers: readonly number[];
  readonly prerelease: string;
  readonly metadata: string;

  constructor(text: string) {
    super();
    const [, major, minor = '0', patch = '0', prerelease = '', metadata = ''] =
      (text.length <= LONGEST_TEXT && VERSION.exec(text)) || [];
    if (major === undefined) throw new TemplateError('invalid semantic version');
    this.original = text;
    this.numbers = [major, minor, patch].map(Number);
    this.prerelease = prerelease;
    this.metadata = metadata;
  }

  /** The order by the first `count` numbers alone. */
  compareNumbers(other: Version, count: number): number {
    const differences = this.numbers
      .slice(0, count)
      .map((number, index) => number - (other.numbers[index] ?? 0));
    return Math.sign(differences.find((difference) => difference !== 0) ?? 0);
  }

  compare(other: Version): number {
    const order =
      this.compareNumbers(other, 3) || Number(this.prerelease === '') - Number(other.prerelease === '');
    const [left, right] = [this.prerelease.split('.'), other.prerelease.split('.')];
    const orders = left
      .slice(0, right.length)
      .map((part, index) => semver.compareIdentifiers(part, right[index] ?? ''));
    return order || (orders.find((each) => each !== 0) ?? Math.sign(left.length - right.length));
  }

  call(method: string, [other]: readonly Value[]): Value {
    const [major = 0, minor = 0, patch = 0] = this.numbers;
    const order = other instanceof Version ? this.compare(other) : undefined;
    const answers: Record<string, () => Value> =
      order === undefined
        ? {
            Major: () => BigInt(major),
            Minor: () => BigInt(minor),
            Patch: () => BigInt(patch),
            Prerelease: () => this.prerelease,
            Metadata: () => this.metadata,
            Original: () => this.original,
            String: () => this.toString(),
            IncMajor: () => new Version(`${major + 1}`),
            IncMinor: () => new Version(`${major}.${minor + 1}`),
            IncPatch: () => new Version(`${major}.${minor}.${this.prerelease ? patch : patch + 1}`),
          }
        : {
            Compare: () => BigInt(order),
            LessThan: () => order < 0,
            GreaterThan: () => order > 0,
            Equal: () => order === 0,
          };
    return Object.hasOwn(answers, method) ? answers[method]?.() : undefined;
  }

  toString(): string {
    return (
      this.numbers.join('.') +
      (this.prerelease && `-${this.prerelease}`) +
      (this.metadata && `+${this.metadata}`)
    );
  }

  toJSON(): string {
    return this.toString();
  }
}

function meets(version: Version, condition: string): boolean {
  const [, operator = '', pattern, labels = ''] = CONDITION.exec(condition) ?? [];
  if (pattern === undefined) throw new TemplateError('improper constraint');
  const given = /^[\d.]*/.exec(pattern)?.[0].split('.').filter(Boolean) ?? [];
  const bound = new Version((given.join('.') || '0') + labels);
  const exact = given.length === 3;
  const order = version.compare(bound);
  // `1.2` and `1.2.x` stand for every 1.2.
  const loose = exact ? order : version.compareNumbers(bound, given.length);
  const within = (count: number): boolean =>
    order >= 0 && version.compareNumbers(bound, Math.min(count, given.length)) === 0;
  if (operator === '^' && given.length === 0) return order === 0;
  if (operator === '^') return within(bound.numbers.findIndex((number) => number > 0) + 1 || 3);
  if (operator.startsWith('~')) return within(exact && bound.numbers.every((number) => number === 0) ? 0 : 2);
  if (operator === '' || operator === '=') return order >= 0 && loose === 0;
  if (operator === '<') return order < 0;
  if (operator.includes('<')) return (given.length === 0 ? version.compareNumbers(bound, 2) : loose) <= 0;
  // After these two, a lone `*` is 0.0.0.
  const strict = given.length === 0 ? order : loose;
  if (operator === '!=') return strict !== 0;
  return operator === '>' ? strict > 0 : order >= 0;
}

/** Helm's constraints, which are not npm's: they have `!=` and commas, and `-0` lets in every prerelease. */
function satisfies(constraint: string, text: string): boolean {
  if (constraint.length > LONGEST_TEXT) throw new TemplateError('improper constraint');
  const version = new Version(text);
  const groups = constraint
    .replace(/([^\s,|]+)\s+-\s+/g, '>=$1 <=')
    .replace(/([=<>~^])\s+/g, '$1')
    .split('||')
    .map((group) => group.trim().split(/[\s,]+/));
  const results = groups.map(
    (group) =>
      group.map((condition) => meets(version, condition)).every(Boolean) &&
      (version.prerelease === '' || group.some((condition) => /^[^+]*-/.test(condition))),
  );
  return results.includes(true);
}

export const versions: Functions = {
  semver: fn(['text'], (text) => new Version(text)),
  semverCompare: fn(['text', 'text'], satisfies),
};
