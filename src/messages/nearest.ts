import { distance } from 'fastest-levenshtein';

const LONGEST_WORD = 300;

/** The choice that a mistyped word most likely means; undefined if none is close. */
export function nearest(word: string, choices: Iterable<string>): string | undefined {
  if (word === '' || word.length > LONGEST_WORD) return undefined;
  const typed = word.toLowerCase();
  // Two swapped letters count as two edits.
  const allowed = typed.length < 4 ? 1 : Math.max(2, Math.floor(typed.length / 3));
  let best: { choice: string; edits: number } | undefined;
  for (const choice of choices) {
    const known = choice.toLowerCase();
    const edits = distance(typed, known);
    const close =
      (edits <= allowed && edits < typed.length) || (typed.length >= 3 && known.startsWith(typed));
    if (close && (best === undefined || edits < best.edits)) best = { choice, edits };
  }
  return best?.choice;
}

/** Returns a suffix for an error message, such as ` (did you mean "sync"?)`, or an empty string. */
export function didYouMean(word: string, choices: Iterable<string>): string {
  const choice = nearest(word, choices);
  return choice === undefined ? '' : ` (did you mean "${choice}"?)`;
}
