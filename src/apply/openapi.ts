import { createHash } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { LRUCache } from 'lru-cache';
import { textAt } from '../formats/fields.ts';
import { UnreachableError } from '../kube/errors.ts';
import type { KubeClient } from '../kube/types.ts';

const MAX_DOCUMENTS = 1000;
const MAX_DOCUMENT_BYTES = 64 * 2 ** 20;
const DOWNLOAD_TIMEOUT_MS = 120_000;
/** How long a caller waits for the same document's download from another cluster before it starts its own. */
const SHARED_WAIT_MS = 3000;

/** `path` is the path of a group version, such as `/apis/apps/v1`. */
export type ReadOpenApi<Value> = (client: KubeClient, path: string) => Promise<Value>;

async function download(client: KubeClient, path: string): Promise<Buffer> {
  const chunks: Buffer[] = [];
  let bytes = 0;
  const signal = AbortSignal.timeout(DOWNLOAD_TIMEOUT_MS);
  try {
    await client.scoped({ signal }).stream(`/openapi/v3${path}`, (chunk) => {
      bytes += chunk.length;
      if (bytes > MAX_DOCUMENT_BYTES) throw new Error(`the schemas of ${path} are larger than 64 MiB`);
      chunks.push(chunk);
    });
  } catch (error) {
    throw signal.aborted
      ? new UnreachableError(`the schemas of ${path} did not arrive in time`, 'TIMEOUT')
      : error;
  }
  return Buffer.concat(chunks);
}

/**
 * Downloads each OpenAPI document once for all clusters that serve it, and caches the result of `extract`. The API
 * server's index gives each document's SHA-512. A download is shared only if it matches that hash, so one cluster
 * cannot poison the cache for another.
 */
export function createOpenApiReader<Value>(extract: (document: unknown) => Value): ReadOpenApi<Value> {
  const byHash = new LRUCache<string, Promise<Value | undefined>>({ max: MAX_DOCUMENTS });

  return async (client, path) => {
    const address = textAt(
      await client.request('GET', '/openapi/v3'),
      'paths',
      path.slice(1),
      'serverRelativeURL',
    );
    const hash = /hash=(\w+)/.exec(address)?.[1]?.toLowerCase() ?? '';
    const shared = byHash.get(hash);
    const known = shared && (await Promise.race([shared, sleep(SHARED_WAIT_MS, undefined, { ref: false })]));
    if (known !== undefined) return known;
    const own = download(client, path).then((bytes) => ({
      value: extract(JSON.parse(bytes.toString())),
      matches: createHash('sha512').update(bytes).digest('hex') === hash,
    }));
    byHash.set(
      hash,
      own.then(
        ({ value, matches }) => (matches ? value : undefined),
        () => undefined,
      ),
    );
    return (await own).value;
  };
}
