import { diffArrays } from 'diff';
import { fieldAt, isRecord } from '../../formats/fields.ts';
import type { KubeObject } from '../../model/object.ts';

export const RANDOM_PLACEHOLDER = '(differs on every rendering)';

/** A PEM block, a word with any base64 padding, or any other single character. */
const TOKEN = /-----BEGIN [^-]+-----[^-]*-----END [^-]+-----|[a-zA-Z0-9]+(?:=+(?![^\s"']))?|[^]/g;
/** A shorter match between two random parts may be a coincidence. */
const STABLE_WORD = /[a-zA-Z0-9]{3}/;
/** Above this many edits, the text is compared line by line. */
const MOST_EDITS = 2000;

/** For each word that both token lists share, its index in each. Undefined if they differ too much. */
function sharedWords(own: string[], other: string[]): (readonly [number, number])[] | undefined {
  const isWord = (token: string): boolean => STABLE_WORD.test(token);
  const places = (tokens: string[]): number[] => tokens.flatMap((token, at) => (isWord(token) ? [at] : []));
  const [ours, theirs] = [places(own), places(other)];
  let [ourNext, theirNext] = [0, 0];
  return diffArrays(own.filter(isWord), other.filter(isWord), { maxEditLength: MOST_EDITS })?.flatMap(
    ({ added, removed, count }) => {
      const here = added ? [] : ours.slice(ourNext, (ourNext += count));
      const there = removed ? [] : theirs.slice(theirNext, (theirNext += count));
      return there.flatMap((at, index) => (here[index] === undefined ? [] : [[here[index], at] as const]));
    },
  );
}

function onLinesMissingFrom(tokens: string[], other: string): number[] {
  const repeated = new Set(other.split('\n'));
  const isRepeated = tokens
    .join('')
    .split('\n')
    .map((line) => repeated.has(line));
  let line = 0;
  return tokens.flatMap((token, index) => {
    const lines = isRepeated.slice(line, (line += token.split('\n').length - 1) + 1);
    return lines.every(Boolean) ? [] : [index];
  });
}

/**
 * The indexes of the tokens that another rendering lacks. Random text is full of punctuation, so punctuation
 * counts as shared only if, in both texts, it is next to a shared word or to the start or end.
 */
function missingFrom(tokens: string[], otherText: string): number[] {
  const other = otherText.match(TOKEN) ?? [];
  const shared = sharedWords(tokens, other);
  if (shared === undefined) return onLinesMissingFrom(tokens, otherText);
  const missing: number[] = [];
  let [from, otherFrom] = [0, 0];
  for (const [word, otherWord] of [...shared, [tokens.length, other.length] as const]) {
    let [to, otherTo] = [word, otherWord];
    const bothGoOn = (): boolean => from < to && otherFrom < otherTo;
    while (bothGoOn() && tokens[from] === other[otherFrom]) [from, otherFrom] = [from + 1, otherFrom + 1];
    while (bothGoOn() && tokens[to - 1] === other[otherTo - 1]) [to, otherTo] = [to - 1, otherTo - 1];
    for (; from < to; from++) missing.push(from);
    [from, otherFrom] = [word + 1, otherWord + 1];
  }
  return missing;
}

/**
 * Masks the parts of `text` that differ in `others`. It works word by word, so that a real change still shows on
 * a line with a random part.
 */
export function maskText(text: string, others: readonly string[]): string {
  const differing = others.filter((other) => other !== text);
  if (differing.length === 0) return text;
  const tokens = text.match(TOKEN) ?? [];
  const random = [...new Set(differing.flatMap((other) => missingFrom(tokens, other)))].toSorted(
    (a, b) => a - b,
  );
  let [masked, next] = ['', 0];
  for (const index of random) {
    const between = tokens.slice(next, index).join('');
    if (next === 0 || STABLE_WORD.test(between)) masked += between + RANDOM_PLACEHOLDER;
    next = index + 1;
  }
  return masked + tokens.slice(next).join('');
}

function maskValue(value: unknown, others: readonly unknown[]): unknown {
  if (Array.isArray(value))
    return value.map((item, index) =>
      maskValue(
        item,
        others.map((other) => (Array.isArray(other) ? (other[index] as unknown) : undefined)),
      ),
    );
  if (isRecord(value))
    return Object.fromEntries(
      Object.entries(value).map(([key, item]) => [
        key,
        maskValue(
          item,
          others.map((other) => fieldAt(other, key)),
        ),
      ]),
    );
  if (typeof value === 'number')
    return others.some((other) => typeof other === 'number' && other !== value) ? RANDOM_PLACEHOLDER : value;
  return typeof value === 'string'
    ? maskText(
        value,
        others.filter((other) => typeof other === 'string'),
      )
    : value;
}

/** Puts a placeholder wherever other renderings of the same files differ, such as at random passwords. */
export function maskRandomValues(object: KubeObject, others: readonly KubeObject[]): KubeObject {
  const masked = maskValue(object, others) as KubeObject;
  if (object.kind !== 'Secret' || !isRecord(object['data'])) return masked;
  // Decode first: in base64, one random part would change, and so mask, the rest of the value too.
  const decoded = (text: unknown): string => Buffer.from(String(text), 'base64').toString('latin1');
  const entries = Object.entries(object['data']).map(([key, text]) => {
    const repeats = others.flatMap((other) => fieldAt(other, 'data', key) ?? []);
    return [
      key,
      repeats.every((other) => other === text) ? text : maskText(decoded(text), repeats.map(decoded)),
    ];
  });
  return { ...masked, data: Object.fromEntries(entries) };
}
