import { fn, type Functions, variadic } from '../go/signature.ts';
import type { Value } from '../go/values.ts';
import { TemplateError } from '../limits.ts';

const LONGEST_NAME = 253;
const DEFAULT_SLUG_LENGTH = 50;

/** Converts a string to a DNS name: lower-case letters, digits, `-` and `.`. */
export function normalizeName(text: string): string {
  return text
    .replaceAll('İ', 'i')
    .toLowerCase()
    .replace(/[^-a-z0-9.]/gu, '-')
    .slice(0, LONGEST_NAME)
    .replace(/^[-.]+|[-.]+$/g, '');
}

/**
 * Joins lower-case words with `-`, and truncates at a word boundary if there is one within `length`. 0 means
 * no limit.
 */
export function slugOf(text: string, length = DEFAULT_SLUG_LENGTH): string {
  const slug = text
    .replace(/[^a-z0-9]+/gi, '-')
    .replace(/^-|-$/g, '')
    .toLowerCase();
  if (length <= 0 || slug.length <= length) return slug;
  const wordEnd = slug.lastIndexOf('-', length);
  return slug.slice(0, wordEnd < 0 ? length : wordEnd);
}

function slugify(args: readonly Value[]): string {
  const text = args.at(-1) ?? (args.length === 0 ? '' : null);
  const [length = BigInt(DEFAULT_SLUG_LENGTH), atWord = true] = args.slice(0, -1);
  if (typeof text !== 'string' || typeof length !== 'bigint' || typeof atWord !== 'boolean') {
    throw new TemplateError('expected an optional length, an optional bool, and a string');
  }
  const name = normalizeName(text);
  return atWord ? slugOf(name, Number(length)) : slugOf(name.slice(0, Number(length)), 0);
}

/** Argo CD's own functions for making names. */
export const names: Functions = {
  normalize: fn(['text'], normalizeName),
  slugify: variadic([], 'any', slugify),
};
