import { diffArrays } from 'diff';
import { fieldAt, isRecord } from '../../formats/fields.ts';
import type { KubeObject } from '../../model/object.ts';

export const UNSTEADY = '(differs on every rendering)';

/** A certificate or key, a word with any base64 padding, or one other character. */
const TOKEN = /-----BEGIN [^-]+-----[^-]*-----END [^-]+-----|[a-zA-Z0-9]+(?:=+(?![^\s"']))?|[^]/g;
/** Less than this between two random parts may be the same by chance. */
const STEADY_WORD = /[a-zA-Z0-9]{3}/;
/** Past this many, the text is compared line by line. */
const MOST_EDITS = 2000;

/** Where each word that both have stands in one and in the other. Nothing if the two are too far apart. */
function sharedWords(own: string[], other: string[]): (readonly [number, number])[] | undefined {
  const isWord = (token: string): boolean => STEADY_WORD.test(token);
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
 * The places of the tokens that another rendering lacks. Random text is full of signs, so a sign is shared only
 * if, in both, it adjoins a shared word or an end.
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

/** Word by word, so that a real change cannot hide on a line with a random part. */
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
    if (next === 0 || STEADY_WORD.test(between)) masked += between + UNSTEADY;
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
    return others.some((other) => typeof other === 'number' && other !== value) ? UNSTEADY : value;
  return typeof value === 'string'
    ? maskText(
        value,
        others.filter((other) => typeof other === 'string'),
      )
    : value;
}

/** Puts a fixed text wherever other renderings of the same files differ: at random passwords, say. */
export function maskUnsteady(object: KubeObject, others: readonly KubeObject[]): KubeObject {
  const masked = maskValue(object, others) as KubeObject;
  if (object.kind !== 'Secret' || !isRecord(object['data'])) return masked;
  // In base64, a random part would take the rest of the value with it.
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
