import { NESTING_LIMIT } from './schema.ts';

const MOST_ALIASED = 1_000_000;
/** For scale: 20,000 Deployments have about half as many values. */
const MOST_VALUES = 4_000_000;
const MOST_TEXT_MIB = 100;

const TOGETHER = 'with the files read before it';

export const TOO_MANY_ALIASES = `aliases make the file too large: ${TOGETHER}, they add more than ${MOST_ALIASED} values`;
export const TOO_DEEP = `nested more than ${NESTING_LIMIT} levels deep`;

/** The remaining size allowance of files that are in memory together, such as those of one rendering. */
export interface Budget {
  /** How many more values aliases may add. Sixteen characters of text count as one value. */
  aliased: number;
  values: number;
  characters: number;
}

export function newBudget(): Budget {
  return { aliased: MOST_ALIASED, values: MOST_VALUES, characters: MOST_TEXT_MIB * 2 ** 20 };
}

/** A message if the limit on values or on text has been exceeded. */
export function exceededLimit({ values, characters }: Budget): string | undefined {
  if (values < 0) return `${TOGETHER}, there are more than ${MOST_VALUES} values`;
  return characters < 0 ? `${TOGETHER}, there is more than ${MOST_TEXT_MIB} MiB of text` : undefined;
}

/**
 * How many values the aliases of a parsed document add, counted without expanding them. Undefined if the document nests
 * too deep, as it does if an alias is inside its own anchor.
 */
export function aliasedIn(root: unknown, sourceLength: number): number | undefined {
  const sizes = new Map<object, number>();
  // After parsing, an alias of a string looks like the string itself, so text up to the source's length is not counted.
  let written = sourceLength >> 4;
  let isTooDeep = false;
  function sizeOf(value: unknown, depth: number): number {
    if (typeof value === 'string') return 1 + (value.length >> 4);
    if (typeof value !== 'object' || value === null) return 1;
    isTooDeep ||= depth >= NESTING_LIMIT;
    const known = sizes.get(value);
    if (known !== undefined || isTooDeep) return known ?? 0;
    let size = 1;
    for (const [key, item] of Object.entries(value)) {
      size += (key.length >> 4) + sizeOf(item, depth + 1);
      written++;
    }
    sizes.set(value, size);
    return size;
  }
  const size = sizeOf(root, 0);
  return isTooDeep ? undefined : Math.max(size - written, 0);
}
