import semver from 'semver';

const VERSION = /^v?(\d+)(?:\.(\d+))?(?:\.(\d+))?(-[0-9A-Za-z.-]+)?(?:\+[0-9A-Za-z.-]+)?$/;
const LONGEST_RANGE = 256;

/** `v1.2` counts as 1.2.0, as in Helm. */
function parseVersion(text: string): semver.SemVer | null {
  const parts = VERSION.exec(text);
  if (parts === null) return null;
  const [, major, minor = '0', patch = '0', prerelease = ''] = parts;
  return semver.parse(`${major}.${minor}.${patch}${prerelease}`, { loose: true });
}

/** Helm's ranges also have commas, `!=` and `=>`, and admit every pre-release once they name one. */
function parseAlternative(text: string): ((version: semver.SemVer) => boolean) | undefined {
  const options = { includePrerelease: /[\dxX*]-[0-9A-Za-z]/.test(text) };
  const excluded = Array.from(text.matchAll(/!=\s*([^\s,]+)/g), ([, range = '']) => range);
  const wanted = text
    .replaceAll(/!=\s*[^\s,]+|,/g, ' ')
    .replaceAll('=>', '>=')
    .replaceAll('=<', '<=')
    .replaceAll(/([xX*])-0\b/g, '$1');
  if (text.trim() === '' || [wanted, ...excluded].some((range) => semver.validRange(range) === null))
    return undefined;
  return (version) =>
    semver.satisfies(version, wanted, options) &&
    !excluded.some((range) => semver.satisfies(version, range, options));
}

/** The highest of `candidates` in a range; undefined if there is none, or if it is no range. */
export function highestIn(range: string, candidates: Iterable<string>): string | undefined {
  if (range.length > LONGEST_RANGE) return undefined;
  const alternatives = range.split('||').map(parseAlternative);
  if (alternatives.includes(undefined)) return undefined;
  let best: { text: string; version: semver.SemVer } | undefined;
  for (const text of candidates) {
    const version = parseVersion(text);
    if (version === null || !alternatives.some((admits) => admits?.(version))) continue;
    if (best === undefined || version.compare(best.version) > 0) best = { text, version };
  }
  return best?.text;
}
