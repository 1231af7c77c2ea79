import { LRUCache } from 'lru-cache';
import { eachOf } from '../../../engine/destination/live.ts';
import type { Installation } from '../../../operate/installation.ts';
import { type Access, may, namesInRules } from '../rights.ts';

/** A right that is lost is noticed within this time. */
const REVIEW_LIFE_MS = 15_000;

type Resource = Access['resource'];
export type MaySee = (id: string) => boolean;
/** The apps and sets to decide about, as `NAMESPACE/NAME`. */
type Ids = Readonly<Record<Resource, Iterable<string | undefined>>>;
export type Visibility = (ids: Ids) => Promise<Record<Resource, MaySee>>;

/** Asks the API server, as the user, what they may read. Without sign-in, everything was read with their own rights. */
export function createVisibility({ client, home }: Installation): Visibility {
  const readsAll = async (resource: Resource, namespace: string | undefined): Promise<boolean> =>
    (await may(client, { verb: 'get', resource, namespace })) ||
    may(client, { verb: 'list', resource, namespace });

  /** `all`, or the names that they may read. A rules review is not authoritative, so each name is reviewed too. */
  async function review(
    resource: Resource,
    namespace: string | undefined,
  ): Promise<'all' | ReadonlySet<string>> {
    if (await readsAll(resource, namespace)) return 'all';
    const names = namespace === undefined ? [] : await namesInRules(client, namespace);
    const allowed = await eachOf(names, async (name) =>
      (await may(client, { verb: 'get', resource, namespace, name })) ? [name] : [],
    );
    return new Set(allowed.flat());
  }

  const reviews = new LRUCache<string, 'all' | ReadonlySet<string>>({
    max: 10_000,
    ttl: REVIEW_LIFE_MS,
    fetchMethod: (key) => review(key.split('/')[0] as Resource, key.split('/')[1] || undefined),
  });

  async function filterOf(resource: Resource, ids: Ids[Resource]): Promise<MaySee> {
    if (home.onBehalfOf === undefined || (await reviews.fetch(`${resource}/`)) === 'all') return () => true;
    const namespaces = new Set([...ids].map((id = '') => id.slice(0, id.indexOf('/'))));
    const rights = new Map(
      await eachOf(
        [...namespaces],
        async (name) => [name, await reviews.fetch(`${resource}/${name}`)] as const,
      ),
    );
    return (id) => {
      const [namespace = '', name = ''] = id.split('/');
      const right = rights.get(namespace);
      return right === 'all' || right?.has(name) === true;
    };
  }

  return async (ids) => {
    const [applications, applicationsets] = await Promise.all([
      filterOf('applications', ids.applications),
      filterOf('applicationsets', ids.applicationsets),
    ]);
    return { applications, applicationsets };
  };
}
