import { createHash } from 'node:crypto';
import { canonicalJson } from './json.ts';

/** A digest of any JSON value: the first 128 bits of the SHA-256 of its canonical JSON. */
export function digestOf(value: unknown): string {
  return createHash('sha256').update(canonicalJson(value)).digest('hex').slice(0, 32);
}
