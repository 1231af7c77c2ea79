import { z } from 'zod';
import type { Answer } from '../../http/answer.ts';
import { checkElementCount } from '../context.ts';
import { bodyOf, unlessMissing } from './answers.ts';
import type { Call, Query, Service } from './http.ts';

const MOST_PAGES = 1000;
const MOST_LISTINGS = 3;
const ENDLESS = 'the pages of the list do not end';

/** How one service splits a list into pages. */
export interface Paging {
  readonly first: Query;
  /** Returns a page's items, and the query for the next page. `before` counts the pages and items read so far. */
  read<T>(
    answer: Answer,
    item: z.ZodType<T>,
    before: { readonly pages: number; readonly items: number },
  ): { readonly items: T[]; readonly next?: Query };
}

/** The number of the next page. The rest of the link is ignored: behind a proxy, its host is often unreachable. */
export function nextPageOf(answer: Answer): string | undefined {
  const link = /<([^<>]*)>; *rel="next"/.exec(answer.header('link') ?? '')?.[1];
  const page = answer.header('x-next-page') || /[?&]page=(\d+)/.exec(link ?? '')?.[1];
  if (link !== undefined && page === undefined)
    throw new Error(`${answer.place} links to a next page that has no number`);
  return page;
}

/** Paging for GitHub and GitLab, where a header names the next page. */
const BY_HEADER: Paging = {
  first: { per_page: '100', page: '1' },
  read(answer, item, before) {
    if (answer.header('x-github-sso')?.startsWith('partial-results'))
      throw new Error(
        `${answer.place} gave a partial answer: the token is not authorized for single sign-on`,
      );
    const [items, page] = [bodyOf(answer, z.array(item)), nextPageOf(answer)];
    if (page !== undefined && Number(page) !== before.pages + 2) throw new Error(ENDLESS);
    return { items, next: page === undefined ? undefined : { page } };
  },
};

/**
 * Reads every item of a paged list. If an item is removed between two page requests, the rest shift and one is
 * missed, which would delete its Application. So all pages but the last are read a second time, and the listing
 * starts over if any has changed.
 */
export async function listAll<T>(
  service: Service,
  call: Call,
  item: z.ZodType<T>,
  idOf: (item: T) => unknown,
  paging = BY_HEADER,
): Promise<T[]> {
  interface Page {
    readonly query: Query;
    readonly items: T[];
    readonly ids: string;
    readonly next?: Query;
  }
  const countIn = (pages: readonly Page[]): number => pages.reduce((sum, { items }) => sum + items.length, 0);

  async function read(query: Query, earlier: readonly Page[]): Promise<Page> {
    const asked = service({ ...call, query: { ...call.query, ...paging.first, ...query } });
    const answer = earlier.length === 0 ? await asked : await unlessMissing(asked);
    if (answer === undefined) throw new Error(`page ${earlier.length + 1} of the list is missing`);
    const page = paging.read(answer, item, { pages: earlier.length, items: countIn(earlier) });
    return { ...page, query, ids: JSON.stringify(page.items.map(idOf)) };
  }

  for (let listings = 0; listings < MOST_LISTINGS; listings++) {
    const pages: Page[] = [];
    for (let query: Query | undefined = {}; query !== undefined; query = pages.at(-1)?.next) {
      const text = JSON.stringify(query);
      if (pages.length >= MOST_PAGES || pages.some((page) => JSON.stringify(page.query) === text))
        throw new Error(ENDLESS);
      pages.push(await read(query, pages));
      checkElementCount(countIn(pages));
    }
    let isUnchanged = true;
    for (const [index, { query, ids }] of pages.slice(0, -1).entries())
      isUnchanged &&= (await read(query, pages.slice(0, index))).ids === ids;
    if (isUnchanged)
      return [...new Map(pages.flatMap(({ items }) => items).map((each) => [idOf(each), each])).values()];
  }
  throw new Error('the list kept changing while its pages were read');
}
