import { randomUUID } from 'node:crypto';
import { setMaxListeners } from 'node:events';
import { untilAborted } from '../concurrency/until-aborted.ts';
import { type KubeObject, versionedKeyOf } from '../model/object.ts';
import { type Call, type Caller, type CallTimes, createCaller, read } from './caller.ts';
import { unavailable } from './catalog.ts';
import { createDiscovery, type Discovery } from './discovery.ts';
import type { Endpoint } from './endpoint.ts';
import { UnknownKindError } from './errors.ts';
import { listPage } from './list.ts';
import { saysAbsent, saysUnserved } from './not-found.ts';
import { collectionPath, objectPath } from './paths.ts';
import { combineScopes } from './scope.ts';
import type { ApiResource, ClientScope, KindRef, KubeClient, ObjectRef } from './types.ts';
import { watch } from './watch.ts';
import { PATCH_CONTENT, writeCall } from './write-call.ts';

export interface ClientTimes extends CallTimes {
  readonly watchSilenceMs: number;
  /** The interval between lists of a kind that cannot be watched. */
  readonly pollMs: number;
}

/** A container may log nothing for hours. The kubelet ends an idle stream after four hours. */
const LONGEST_STREAM_SILENCE_MS = 5 * 3_600_000;
const TIMES: ClientTimes = {
  // The API server times a request out after 60 s. Wait a little longer, to get its answer.
  requestTimeoutMs: 65_000,
  credentialTimeoutMs: 30_000,
  watchSilenceMs: 55_000,
  pollMs: 10_000,
};

interface Cluster {
  readonly id: string;
  readonly caller: Caller;
  readonly discovery: Discovery;
  readonly closing: AbortController;
  readonly times: ClientTimes;
}

function scopedClient(cluster: Cluster, scope: ClientScope): KubeClient {
  const { caller, discovery } = cluster;
  const call = (request: Call): Promise<unknown> => caller.call(request, scope);
  const discover = (kind: KindRef): Promise<ApiResource | undefined> =>
    untilAborted(discovery.fresh(kind), scope.signal);

  async function served(kind: KindRef): Promise<ApiResource> {
    const resource = await discover(kind);
    if (resource === undefined) throw new UnknownKindError(kind);
    return resource;
  }

  /** Runs `step` with the cached discovery entry of a kind, and again with a fresh one if the path answers 404. */
  async function withResource<Result>(
    kind: KindRef,
    step: (resource: ApiResource) => Promise<Result>,
  ): Promise<Result> {
    const resource = discovery.known(kind) ?? (await served(kind));
    try {
      return await step(resource);
    } catch (error) {
      if (!saysUnserved(error)) throw error;
      return step(await served(kind)).catch((second: unknown) => {
        throw saysUnserved(second)
          ? unavailable(`${kind.kind} is registered, but its API path answers 404`)
          : second;
      });
    }
  }

  async function takesDryRun(kind: KindRef): Promise<boolean> {
    const resource = discovery.known(kind) ?? (await served(kind));
    return !(await untilAborted(discovery.mayBeAggregated(resource), scope.signal));
  }

  function send(ref: ObjectRef, callOf: (resource: ApiResource) => Call): Promise<KubeObject> {
    return withResource(ref, async (resource) => {
      const request = callOf(resource);
      if (request.method !== 'GET' && !request.writes && !(await takesDryRun(resource)))
        throw new Error(
          `no dry run is sent for ${ref.kind}: its API may be aggregated, and such an API may store the object`,
        );
      return (await call(request)) as KubeObject;
    });
  }

  async function unlessAbsent(
    ref: ObjectRef,
    callOf: (path: string) => Call,
  ): Promise<KubeObject | undefined> {
    try {
      return await send(ref, (resource) => callOf(objectPath(resource, ref.namespace, ref.name)));
    } catch (error) {
      if (saysAbsent(error, ref)) return undefined;
      throw error;
    }
  }

  return {
    get: (ref) => unlessAbsent(ref, read),
    list: (kind, options = {}) =>
      withResource(kind, async (resource) => {
        const items: KubeObject[] = [];
        let next = '';
        do {
          const page = await listPage(call, resource, options, next);
          for (const item of page.items) items.push(item);
          next = page.next;
        } while (next !== '');
        return items;
      }),
    create: (object, options = {}) =>
      send(versionedKeyOf(object), (resource) => ({
        ...writeCall('POST', collectionPath(resource, object.metadata.namespace), object, options),
        repeatable: Boolean(object.metadata.name || options.dryRun),
      })),
    replace(object, options = {}) {
      const ref = versionedKeyOf(object);
      return send(ref, (resource) =>
        writeCall('PUT', objectPath(resource, ref.namespace, ref.name, options.subresource), object, options),
      );
    },
    patch: (ref, type, patch, options = {}) =>
      send(ref, (resource) => ({
        ...writeCall(
          'PATCH',
          objectPath(resource, ref.namespace, ref.name, options.subresource),
          patch,
          options,
        ),
        contentType: PATCH_CONTENT[type],
        repeatable: type !== 'json' || options.dryRun === true,
      })),
    async delete(ref, { uid, resourceVersion, propagation, dryRun } = {}) {
      const body = {
        apiVersion: 'v1',
        kind: 'DeleteOptions',
        preconditions: { uid, resourceVersion },
        propagationPolicy: propagation,
        dryRun: dryRun ? ['All'] : undefined,
      };
      const repeatable = Boolean(uid ?? resourceVersion ?? dryRun);
      const answer = await unlessAbsent(ref, (path) => ({
        method: 'DELETE',
        path,
        body,
        repeatable,
        writes: !dryRun,
      }));
      return answer !== undefined;
    },
    watch(kind, options, handlers) {
      const { signal = cluster.closing.signal } = combineScopes(scope, { signal: cluster.closing.signal });
      return watch(
        {
          call: (request) => caller.call(request, { ...scope, signal }),
          withResource: (step) => withResource(kind, step),
          signal,
          silenceMs: cluster.times.watchSilenceMs,
          pollMs: cluster.times.pollMs,
        },
        options,
        handlers,
      );
    },
    resourceOf: async (kind) => discovery.known(kind) ?? discover(kind),
    capabilities: () => untilAborted(discovery.capabilities(), scope.signal),
    takesDryRun,
    request(method, path, body) {
      const reads = method === 'GET';
      const contentType = method === 'PATCH' ? PATCH_CONTENT.merge : undefined;
      return call({ method, path, body, contentType, accept: '*/*', repeatable: reads, writes: !reads });
    },
    async stream(path, onData) {
      const stream = { onOpen: (): void => undefined, onData };
      await call({ ...read(path, '*/*'), stream, silenceMs: LONGEST_STREAM_SILENCE_MS });
    },
    scoped: (more) => scopedClient(cluster, combineScopes(scope, more)),
    identity: { connection: cluster.id, user: scope.impersonate ?? '' },
    close() {
      cluster.closing.abort();
      return caller.close();
    },
  };
}

export function createClient(endpoint: Endpoint, times: Partial<ClientTimes> = {}): KubeClient {
  const allTimes = { ...TIMES, ...times };
  const caller = createCaller(endpoint, allTimes);
  // All scopes share discovery, so it uses no caller's signal or impersonated user.
  const discovery = createDiscovery(
    (path, options) => caller.call({ ...read(path), ...options }, {}),
    endpoint.commons,
  );
  const closing = new AbortController();
  setMaxListeners(0, closing.signal);
  return scopedClient({ id: randomUUID(), caller, discovery, closing, times: allTimes }, {});
}
