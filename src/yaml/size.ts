import { InputError } from '../messages/errors.ts';
import type { Chunk } from './split.ts';

const MIB = 2 ** 20;
/** Above the 3 MiB of JSON that an API server accepts. */
const LARGEST_DOCUMENT = 5 * MIB;
const LARGEST_LIST = 16 * MIB;
const IS_LIST = /\bkind["']?[ \t]*:\s*["']?\w*List\b/;

export class OversizedDocumentError extends InputError {}

/** Indentation and comments are not counted: they never reach the API server, and are cheap to parse. */
function exceeds(text: string, limit: number): boolean {
  if (text.length <= limit) return false;
  let size = 0;
  for (const [content] of text.matchAll(/\S.*/g)) {
    if (!content.startsWith('#')) size += content.length;
    if (size > limit) return true;
  }
  return false;
}

/** Parsing blocks the process, for seconds if the document is huge, so its size is checked first. */
export function refuseOversized({ text, line }: Chunk, fileName: string): void {
  if (text.length <= LARGEST_DOCUMENT) return;
  const [what, limit] = IS_LIST.test(text) ? ['List', LARGEST_LIST] : ['document', LARGEST_DOCUMENT];
  if (exceeds(text, limit))
    throw new OversizedDocumentError(
      `${fileName}:${line}: the ${what} is larger than ${limit / MIB} MiB: split it`,
    );
}
