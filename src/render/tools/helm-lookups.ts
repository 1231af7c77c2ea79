import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';
import { toJson } from '../../formats/json.ts';
import type { KubeObject } from '../../model/object.ts';
import type { Context } from './context.ts';

// Helm's `lookup` queries an API server, and a chart must never reach the real one. So Helm gets a fake server on
// loopback that serves only the request's objects, under a random path that other processes cannot guess.

const PATH = /^\/apis?\/((?:[^/]+\/)?v\d\w*)(?:\/namespaces\/([^/]+))?(?:\/([^/]+)\/([^/]+))?$/;
const NOT_FOUND = { apiVersion: 'v1', kind: 'Status', status: 'Failure', reason: 'NotFound', code: 404 };

const resourceOf = ({ kind }: KubeObject): string => `${kind.toLowerCase()}s`;

/** Answers a request for a group's discovery or for one object. Helm treats a 404 as an empty result. */
function answer(objects: readonly KubeObject[], path: string): object | undefined {
  const [, groupVersion, namespace, resource, name] = PATH.exec(path) ?? [];
  const served = objects.filter(({ apiVersion }) => apiVersion === groupVersion);
  if (groupVersion === undefined || name !== undefined || namespace !== undefined)
    return served.find(
      (object) =>
        resourceOf(object) === resource &&
        object.metadata.name === name &&
        object.metadata.namespace === namespace,
    );
  const resources = served.map((object) => ({
    name: resourceOf(object),
    kind: object.kind,
    namespaced: object.metadata.namespace !== undefined,
  }));
  return { apiVersion: 'v1', kind: 'APIResourceList', groupVersion, resources };
}

/**
 * Calls `use` with a kubeconfig for a fake server that serves `request.lookups`, or with undefined if that is absent.
 */
export async function withLookups<Result>(
  { job, request: { lookups } }: Context,
  use: (kubeconfig: string | undefined) => Promise<Result>,
): Promise<Result> {
  if (lookups === undefined) return use(undefined);
  const prefix = `/${randomUUID()}`;
  const server = createServer(({ url = '' }, response) => {
    const [path = ''] = url.split('?');
    const found = path.startsWith(prefix) ? answer(lookups, path.slice(prefix.length)) : undefined;
    response
      .writeHead(found ? 200 : 404, { 'content-type': 'application/json' })
      .end(toJson(found ?? NOT_FOUND));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  try {
    const cluster = { server: `http://127.0.0.1:${(server.address() as AddressInfo).port}${prefix}` };
    const config = {
      clusters: [{ name: 'lookups', cluster }],
      contexts: [{ name: 'lookups', context: { cluster: 'lookups' } }],
      'current-context': 'lookups',
    };
    const path = join(job.scratch(), 'kubeconfig');
    writeFileSync(path, toJson(config), { mode: 0o600 });
    return await use(path);
  } finally {
    server.close().closeAllConnections();
  }
}
