import { fn, type Functions } from '../go/signature.ts';

const GAP = String.raw`[-_\p{White_Space}]`;
const SMALL = String.raw`[\p{Ll}\p{Lm}\p{Lt}]`;
/** Digits belong to the preceding word, unless lower-case letters follow: `Bld4 Floor`, `HTTP 2xx`. */
const DIGITS = String.raw`(?:\p{N}+(?!\p{N}|${SMALL}))?`;
const WORD = new RegExp(
  String.raw`(${GAP}+)|(\p{P}+)|\p{N}+(?:${SMALL}|\p{N})*|(?:\p{Lu}?${SMALL}+|\p{Lu}+(?!${SMALL})|[^\p{Lu}\p{Ll}\p{Lm}\p{Lt}\p{N}\p{P}\p{White_Space}]+)${DIGITS}`,
  'gu',
);
const PASCAL_WORD = new RegExp(String.raw`(${GAP}*)(?:([^-_\p{White_Space}]+)|$)`, 'gu');

/** Go maps each character to exactly one, so `ß` is unchanged, whereas JavaScript would give `SS`. */
function upper(text: string): string {
  return text.replace(/[\0-\x7f]+|./gsu, (part) =>
    part.toUpperCase().length === part.length ? part.toUpperCase() : part,
  );
}

function lower(text: string): string {
  return text.replaceAll('İ', 'i').replaceAll('Σ', 'σ').toLowerCase();
}

function joinWords(text: string, connector: string): string {
  let afterWord = false;
  return text.replace(WORD, (word, gap?: string, punctuation?: string) => {
    const isWord = gap === undefined && punctuation === undefined;
    const lead = isWord && afterWord ? connector : '';
    afterWord = isWord;
    return gap === undefined ? lead + lower(word) : connector.repeat(gap.length);
  });
}

function pascalCase(text: string): string {
  // Sprig repeats the last character of a string that contains no word.
  if (!/[^-_\p{White_Space}]/u.test(text)) return text + text.slice(-1);
  return text.replace(PASCAL_WORD, (_, gap: string, word: string | undefined, at: number) => {
    if (word === undefined) return gap;
    return (at === 0 ? gap : gap.slice(0, -1)) + word.replace(/^\p{Lu}+/u, lower).replace(/^./u, upper);
  });
}

const WORD_START = /(?<=^|\p{White_Space})\P{White_Space}/gu;

export const cases: Functions = {
  upper: fn(['text'], upper),
  lower: fn(['text'], lower),
  title: fn(['text'], (text) => text.replace(/(?<=^|[\0-/:-@[-^`{-\x7f\p{White_Space}])\p{L}/gu, upper)),
  untitle: fn(['text'], (text) => text.replace(WORD_START, lower)),
  initials: fn(['text'], (text) => text.match(WORD_START)?.join('') ?? ''),
  swapcase: fn(['text'], (text) =>
    text.replace(/(\p{Ll}+)|\p{Lu}+/gu, (run, small?: string) => (small ? upper(run) : lower(run))),
  ),
  snakecase: fn(['text'], (text) => joinWords(text, '_')),
  kebabcase: fn(['text'], (text) => joinWords(text, '-')),
  camelcase: fn(['text'], pascalCase),
};
