// Semantic versions and ranges as Helm reads them. npm's semver differs: Helm's ranges allow `!=` and commas, and a
// range that names any prerelease admits all prereleases.

const LONGEST_TEXT = 1000;
const LABELS = String.raw`(?:-([\da-z-]+(?:\.[\da-z-]+)*))?(?:\+([\da-z-]+(?:\.[\da-z-]+)*))?`;
const VERSION = new RegExp(String.raw`^v?(\d{1,15})(?:\.(\d{1,15}))?(?:\.(\d{1,15}))?${LABELS}$`, 'i');
const CONDITION = /^(!=|>=|=>|<=|=<|~>|[=><~^]|)v?((?:\d+|[x*])(?:\.(?:\d+|[x*])){0,2})([-+].*)?$/i;

export interface Version {
  readonly numbers: readonly number[];
  readonly prerelease: string;
  readonly metadata: string;
}

type Range = (version: Version) => boolean;

/** `v1.2` counts as 1.2.0. */
export function parseVersion(text: string): Version | undefined {
  const [, major, minor = '0', patch = '0', prerelease = '', metadata = ''] =
    (text.length <= LONGEST_TEXT && VERSION.exec(text)) || [];
  return major === undefined
    ? undefined
    : { numbers: [major, minor, patch].map(Number), prerelease, metadata };
}

/** Compares only the first `count` of major, minor and patch. */
function compareNumbers(a: Version, b: Version, count: number): number {
  const differences = a.numbers.slice(0, count).map((number, index) => number - (b.numbers[index] ?? 0));
  return Math.sign(differences.find((difference) => difference !== 0) ?? 0);
}

/** Compares two prerelease identifiers. Numeric ones sort first. */
function compareLabels(a: string, b: string): number {
  const [aIsNumber, bIsNumber] = [/^\d+$/.test(a), /^\d+$/.test(b)];
  if (aIsNumber && bIsNumber) return Math.sign(Number(a) - Number(b));
  return Number(bIsNumber) - Number(aIsNumber) || (a < b ? -1 : Number(a > b));
}

export function compareVersions(a: Version, b: Version): number {
  const order = compareNumbers(a, b, 3) || Number(a.prerelease === '') - Number(b.prerelease === '');
  const [left, right] = [a.prerelease.split('.'), b.prerelease.split('.')];
  const orders = left.slice(0, right.length).map((part, index) => compareLabels(part, right[index] ?? ''));
  return order || (orders.find((each) => each !== 0) ?? Math.sign(left.length - right.length));
}

function parseCondition(condition: string): Range | undefined {
  const [, operator = '', pattern, labels = ''] = CONDITION.exec(condition) ?? [];
  const given =
    /^[\d.]*/
      .exec(pattern ?? '')?.[0]
      .split('.')
      .filter(Boolean) ?? [];
  const bound = parseVersion((given.join('.') || '0') + labels);
  if (pattern === undefined || bound === undefined) return undefined;
  const exact = given.length === 3;
  return (version) => {
    const order = compareVersions(version, bound);
    // `1.2` and `1.2.x` match every 1.2 version.
    const loose = exact ? order : compareNumbers(version, bound, given.length);
    const within = (count: number): boolean =>
      order >= 0 && compareNumbers(version, bound, Math.min(count, given.length)) === 0;
    if (operator === '^' && given.length === 0) return order === 0;
    if (operator === '^') return within(bound.numbers.findIndex((number) => number > 0) + 1 || 3);
    if (operator.startsWith('~'))
      return within(exact && bound.numbers.every((number) => number === 0) ? 0 : 2);
    if (operator === '' || operator === '=') return order >= 0 && loose === 0;
    if (operator === '<') return order < 0;
    if (operator.includes('<')) return (given.length === 0 ? compareNumbers(version, bound, 2) : loose) <= 0;
    // For the remaining operators (`!=`, `>` and `>=`), a lone `*` means 0.0.0.
    const strict = given.length === 0 ? order : loose;
    if (operator === '!=') return strict !== 0;
    return operator === '>' ? strict > 0 : order >= 0;
  };
}

function parseAlternative(text: string): Range | undefined {
  const parts = text.trim().split(/[\s,]+/);
  const conditions = parts.map(parseCondition);
  if (conditions.includes(undefined)) return undefined;
  const admitsPrereleases = parts.some((part) => /^[^+]*-/.test(part));
  return (version) =>
    (version.prerelease === '' || admitsPrereleases) && conditions.every((meets) => meets?.(version));
}

export function parseRange(text: string): Range | undefined {
  if (text.length > LONGEST_TEXT) return undefined;
  const alternatives = text
    .replace(/([^\s,|]+)\s+-\s+/g, '>=$1 <=')
    .replace(/([=<>~^])\s+/g, '$1')
    .split('||')
    .map(parseAlternative);
  if (alternatives.includes(undefined)) return undefined;
  return (version) => alternatives.some((admits) => admits?.(version));
}

/**
 * The highest of `candidates` that has the prefix and is in the range. Undefined if none is, or the range is invalid.
 */
export function highestIn(range: string, candidates: Iterable<string>, prefix = ''): string | undefined {
  const admits = parseRange(range);
  let best: { text: string; version: Version } | undefined;
  for (const text of candidates) {
    const version = text.startsWith(prefix) ? parseVersion(text.slice(prefix.length)) : undefined;
    if (version === undefined || !admits?.(version)) continue;
    if (best === undefined || compareVersions(version, best.version) > 0) best = { text, version };
  }
  return best?.text;
}
