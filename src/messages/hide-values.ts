export const HIDDEN = '(hidden)';

/** The texts to hide in another program's message, however that program formats them. */
export interface Confidential {
  /** Passwords and the like. Even a part of one is hidden. */
  readonly secrets?: readonly string[];
  /** Helm values and a manifest's body. A part of one is hidden unless it is an ordinary word. */
  readonly values?: readonly string[];
  /**
   * Texts that the reader already knows. They are never masked, because a mask inside one would reveal the
   * hidden value.
   */
  readonly names?: readonly string[];
}

type Span = readonly [start: number, end: number];

/** Shorter values would match all over a message. */
const SHORTEST_VALUE = 4;
/** A text of at least this length is unlikely to occur inside another by chance. */
const DISTINCT_LENGTH = 6;
const LONGEST_ENCODED = 4096;
const ATOM = /[\p{L}\p{N}]{4,}/gu;
const LETTER = /[\p{L}\p{N}]/u;
const WORD_CHARACTER = /[\p{L}\p{N}_./+@%~-]/u;
const ORDINARY_WORD = /^\p{L}{1,11}$/u;
/**
 * Common words of error messages. They are never masked, because a reader could guess them and so learn the
 * value.
 */
const ERROR_WORDS = new Set(
  `allowed array boolean cannot chart container default denied does empty error exist expected failed false field file
  forbidden found from immutable index integer invalid line list missing must name namespace null number object only
  path policy request required resource should string template that this true type unable unknown valid value values
  version webhook with yaml`.split(/\s+/),
);

function linesOf(value: string): string[] {
  return value.split('\n').map((line) => line.trim());
}

/** A secret may be a whole file of `key=value` or `key: value` lines. */
function partsOf(secret: string): string[] {
  return linesOf(secret).flatMap((line) => [
    line,
    /^[\w.-]+\s*[=:]\s*["']?(.*?)["']?$/.exec(line)?.[1] ?? '',
  ]);
}

/** The ways in which programs print a text: quoted, in base64, in a URL, and as Go's bytes. */
function spellingsOf(text: string): string[] {
  if (text.length > LONGEST_ENCODED) return [];
  const bytes = Buffer.from(text);
  return [
    JSON.stringify(text).slice(1, -1),
    bytes.toString('base64').replace(/=+$/, ''),
    encodeURIComponent(bytes.toString()),
    bytes.toString('hex'),
    bytes.join(' '),
  ];
}

/**
 * Lowercases ASCII letters only. `toLowerCase` can change a string's length, which would shift the offsets.
 */
function folded(text: string): string {
  return text.replaceAll(/[A-Z]+/g, (letters) => letters.toLowerCase());
}

function spansOf(text: string, part: string, mayBeInWord: boolean): Span[] {
  const spans: Span[] = [];
  for (let at = text.indexOf(part); at >= 0; at = text.indexOf(part, at + 1)) {
    const end = at + part.length;
    if (mayBeInWord || !LETTER.test(text.charAt(at - 1) + text.charAt(end))) spans.push([at, end]);
  }
  return spans;
}

/** Finds where `text` contains a confidential value, one of its lines, or a fragment of it. */
function repeatsIn(text: string, { secrets = [], values = [] }: Confidential): Span[] {
  const secretParts = secrets.flatMap(partsOf);
  const plain = [...new Set([...secrets, ...secretParts, ...values, ...values.flatMap(linesOf)])].filter(
    (each) => each.length >= SHORTEST_VALUE,
  );
  const spellings = [...plain, ...plain.flatMap(spellingsOf)].map(folded);
  const whole = spellings.flatMap((each) =>
    spansOf(text, each, each.length >= DISTINCT_LENGTH && !ORDINARY_WORD.test(each)),
  );
  const everything = spellings.join('\n');
  const passwords = folded(secretParts.filter((part) => !part.includes(' ')).join('\n'));
  const pieces = [...text.matchAll(ATOM)].flatMap(({ 0: atom, index }): Span[] => {
    const within = ORDINARY_WORD.test(atom) ? passwords : everything;
    const isPiece = atom.length >= DISTINCT_LENGTH ? within.includes(atom) : spansOf(within, atom, false)[0];
    return isPiece ? [[index, index + atom.length]] : [];
  });
  return [...whole, ...pieces].filter((span) => !ERROR_WORDS.has(text.slice(...span)));
}

/**
 * Masks each word that contains something confidential. The whole word is masked, because the rest could be a
 * clue.
 */
export function hideValues(message: string, confidential: Confidential): string {
  const known = [...new Set([HIDDEN, ...(confidential.names ?? [])])]
    .filter((name) => name !== '')
    .flatMap((name) => spansOf(message, name, false));
  const isHidden = new Uint8Array(message.length);
  for (let [start, end] of repeatsIn(folded(message), confidential)) {
    if (known.some(([from, to]) => from <= start && end <= to)) continue;
    while (WORD_CHARACTER.test(message.charAt(start - 1))) start--;
    while (WORD_CHARACTER.test(message.charAt(end)) || message.charAt(end) === '=') end++;
    isHidden.fill(1, start, end);
  }
  return message.replaceAll(/[^]/g, (character, at: number) => {
    if (!isHidden[at]) return character;
    return isHidden[at - 1] ? '' : HIDDEN;
  });
}
