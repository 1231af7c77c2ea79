import { z } from 'zod';
import { type Answer, jsonOf } from '../../http/answer.ts';
import { describeIssues } from '../../model/schema.ts';
import { checkElementCount } from '../context.ts';
import { type Call, NotFoundError, type Service } from './http.ts';

const PAGE_SIZE = '100';
const MOST_PAGES = 1000;
const MOST_LISTINGS = 3;

export function bodyOf<T>(answer: Answer, schema: z.ZodType<T>): T {
  const parsed = schema.safeParse(jsonOf(answer));
  if (!parsed.success)
    throw new Error(`${answer.place} gave an unexpected answer: ${describeIssues(parsed.error)}`);
  return parsed.data;
}

export async function unlessMissing<T>(answer: Promise<T>): Promise<T | undefined> {
  try {
    return await answer;
  } catch (error) {
    if (error instanceof NotFoundError) return undefined;
    throw error;
  }
}

/** Only the number is taken from a link: behind a proxy, its host is often not the one that we can reach. */
function nextPageOf(answer: Answer): string | undefined {
  const link = /<([^<>]*)>; *rel="next"/.exec(answer.header('link') ?? '')?.[1];
  const page = answer.header('x-next-page') || /[?&]page=(\d+)/.exec(link ?? '')?.[1];
  if (link !== undefined && page === undefined)
    throw new Error(`${answer.place} links to a next page that has no number`);
  return page;
}

/**
 * Every item of a paged list. When an item goes away between two pages, the rest move up and one is never seen,
 * which would delete its Application. So all pages but the last are read again, and must not have changed.
 */
export async function listAll<T>(
  service: Service,
  call: Call,
  item: z.ZodType<T>,
  idOf: (item: T) => unknown,
): Promise<T[]> {
  async function read(page: string): Promise<{ page: string; items: T[]; ids: string; next?: string }> {
    const asked = service({ ...call, query: { ...call.query, per_page: PAGE_SIZE, page } });
    const answer = page === '1' ? await asked : await unlessMissing(asked);
    if (answer === undefined) throw new Error(`page ${page} of the list is missing`);
    if (answer.header('x-github-sso')?.startsWith('partial-results')) {
      throw new Error(
        `${answer.place} gave a partial answer: the token is not authorized for single sign-on`,
      );
    }
    const items = bodyOf(answer, z.array(item));
    return { page, items, ids: JSON.stringify(items.map(idOf)), next: nextPageOf(answer) };
  }

  for (let listings = 0; listings < MOST_LISTINGS; listings++) {
    const pages = [await read('1')];
    for (let next = pages[0]?.next; next !== undefined; next = pages.at(-1)?.next) {
      if (Number(next) !== pages.length + 1 || pages.length >= MOST_PAGES)
        throw new Error('the pages of the list do not end');
      pages.push(await read(next));
      checkElementCount(pages.reduce((count, { items }) => count + items.length, 0));
    }
    let steady = true;
    for (const { page, ids } of pages.slice(0, -1)) steady &&= (await read(page)).ids === ids;
    if (steady)
      return [...new Map(pages.flatMap(({ items }) => items).map((each) => [idOf(each), each])).values()];
  }
  throw new Error('the list kept changing while its pages were read');
}
