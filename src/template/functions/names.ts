import { fn, type Functions, variadic } from '../go/signature.ts';
import type { Value } from '../go/values.ts';
import { TemplateError } from '../limits.ts';

const LONGEST_NAME = 253;
const DEFAULT_SLUG_LENGTH = 50n;

/** A text as a DNS name: lower-case letters, digits, `-` and `.`. */
export function normalizeName(text: string): string {
  return text
    .replaceAll('İ', 'i')
    .toLowerCase()
    .replace(/[^-a-z0-9.]/gu, '-')
    .slice(0, LONGEST_NAME)
    .replace(/^[-.]+|[-.]+$/g, '');
}

/** Cuts a slug to `length`, at the end of a word if `atWord` is set and one ends in time. 0 is no limit. */
export function cutSlug(slug: string, length: number, atWord: boolean): string {
  if (length <= 0 || slug.length <= length) return slug;
  const wordEnd = atWord ? slug.lastIndexOf('-', length) : -1;
  return slug.slice(0, wordEnd < 0 ? length : wordEnd);
}

function slugify(args: readonly Value[]): string {
  const text = args.at(-1) ?? (args.length === 0 ? '' : null);
  const [length = DEFAULT_SLUG_LENGTH, atWord = true] = args.slice(0, -1);
  if (typeof text !== 'string' || typeof length !== 'bigint' || typeof atWord !== 'boolean') {
    throw new TemplateError('expected an optional length, an optional bool, and a string');
  }
  return cutSlug(normalizeName(text).replace(/[-.]+/g, '-'), Number(length), atWord);
}

/** Argo CD's own functions for making names. */
export const names: Functions = {
  normalize: fn(['text'], normalizeName),
  slugify: variadic([], 'any', slugify),
};
