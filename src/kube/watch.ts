import { StringDecoder } from 'node:string_decoder';
import { setTimeout as sleep } from 'node:timers/promises';
import { digestOf } from '../formats/digest.ts';
import { fromJson } from '../formats/json.ts';
import { isEarlierVersion, type KubeObject } from '../model/object.ts';
import { fieldAt } from '../formats/fields.ts';
import type { Call } from './caller.ts';
import { KubeError, UnreachableError } from './errors.ts';
import { listPage, metadataAccept, withType } from './list.ts';
import { collectionPath, withQuery } from './paths.ts';
import { errorOfStatus } from './refusal.ts';
import type { ApiResource, ListOptions, WatchHandlers } from './types.ts';

const FIRST_BACKOFF_MS = 100;
const LONGEST_BACKOFF_MS = 10_000;
/** If the server closes a stream sooner than this, back off before opening the next. */
const SHORTEST_STREAM_MS = 500;
/** The `timeoutSeconds` of a watch, as a share of `silenceMs`. Up to 0.25 of jitter is added. */
const TIMEOUT_SHARE = 0.6;

export interface WatchSource {
  readonly call: (call: Call) => Promise<unknown>;
  /** Runs a step with the current discovery entry of the watched kind. */
  readonly withResource: <Result>(step: (resource: ApiResource) => Promise<Result>) => Promise<Result>;
  readonly signal: AbortSignal;
  /** The server is asked to end each stream before this time, so a stream that stays silent this long is dead. */
  readonly silenceMs: number;
  readonly pollMs: number;
}

/** Whether our resource version is too old for the server or, after an etcd restore, too new. */
function isVersionLost(error: unknown): boolean {
  if (!(error instanceof KubeError)) return false;
  return error.status === 410 || error.causes.some(({ reason }) => reason === 'ResourceVersionTooLarge');
}

/**
 * Whether the server is down. It may come back restored from a backup, where our resource version means something else.
 */
function isServerDown(error: unknown): boolean {
  return error instanceof UnreachableError || (error instanceof KubeError && error.status > 501);
}

function isCut(error: unknown): boolean {
  return error instanceof UnreachableError && error.code !== 'TIMEOUT';
}

export function lineSplitter(onLine: (line: string) => void): (chunk: Buffer) => void {
  const decoder = new StringDecoder();
  let rest = '';
  return (chunk) => {
    const lines = decoder.write(chunk).split('\n');
    lines[0] = rest + (lines[0] ?? '');
    rest = lines.pop() ?? '';
    for (const line of lines) if (line !== '') onLine(line);
  };
}

function parseEvent(line: string): { type: string; object: KubeObject } {
  try {
    return fromJson(line) as { type: string; object: KubeObject };
  } catch {
    throw new Error('a watch event is not JSON');
  }
}

/**
 * An API without watch may not set resource versions either. A digest of the content then shows changes between polls.
 */
function withVersion(item: KubeObject): KubeObject {
  if (item.metadata.resourceVersion) return item;
  return { ...item, metadata: { ...item.metadata, resourceVersion: digestOf(item) } };
}

export async function watch(
  source: WatchSource,
  options: ListOptions,
  handlers: WatchHandlers,
): Promise<void> {
  const { signal } = source;
  let position: string | undefined;
  let failures = 0;
  /** Whether the server opened the last stream, and whether it sent any event on it, even a bookmark. */
  let last = { opened: false, gotEvent: false };

  /** Some servers list the watch verb in discovery, but answer 405 to it. */
  let refusesWatch = false;
  const isPolled = (resource: ApiResource): boolean => refusesWatch || !resource.watchable;

  async function list(resource: ApiResource): Promise<void> {
    const polled = isPolled(resource);
    const asked = polled ? { ...options, metadataOnly: false } : options;
    let page = await listPage(source.call, resource, asked, '');
    handlers.onListStart?.();
    for (;;) {
      for (const item of page.items) handlers.onObject(polled ? withVersion(item) : item, 'listed');
      if (page.next === '') break;
      page = await listPage(source.call, resource, asked, page.next);
    }
    handlers.onListEnd?.();
    position = page.resourceVersion;
  }

  /**
   * Throws if the server's resource version is older than ours, as after an etcd restore. A watch from a future version
   * would be accepted and then stay silent.
   */
  async function requireSameHistory(resource: ApiResource): Promise<void> {
    const { resourceVersion } = await listPage(
      source.call,
      resource,
      { ...options, metadataOnly: true },
      '',
      '1',
    );
    if (!isEarlierVersion(resourceVersion, position)) return;
    const message = `its resource versions went back from ${position} to ${resourceVersion}, as after a restore`;
    position = undefined;
    throw new Error(message);
  }

  async function untilNextPoll(): Promise<void> {
    handlers.onOpen?.();
    position = undefined;
    await sleep(source.pollMs, undefined, { signal });
  }

  function handle(resource: ApiResource, line: string): void {
    const { type, object } = parseEvent(line);
    if (type === 'ERROR') throw errorOfStatus(Number(fieldAt(object, 'code') ?? 500), object);
    if (type === 'DELETED') handlers.onDelete(withType(object, resource, options));
    else if (type !== 'BOOKMARK') handlers.onObject(withType(object, resource, options), 'changed');
    position = object.metadata.resourceVersion ?? position;
    last.gotEvent = true;
    failures = 0;
  }

  async function follow(resource: ApiResource): Promise<void> {
    const path = withQuery(collectionPath(resource, options.namespace), {
      watch: 'true',
      allowWatchBookmarks: 'true',
      resourceVersion: position,
      timeoutSeconds: String(Math.ceil((source.silenceMs / 1000) * (TIMEOUT_SHARE + Math.random() * 0.25))),
      labelSelector: options.labelSelector,
      fieldSelector: options.fieldSelector,
    });
    // The transport reports any error from a callback as a network failure, so keep the real one here.
    let thrown: unknown;
    const onData = lineSplitter((line) => {
      try {
        handle(resource, line);
      } catch (error) {
        thrown = error;
        throw error;
      }
    });
    const accept = options.metadataOnly ? metadataAccept('PartialObjectMetadata') : undefined;
    const onOpen = (): void => {
      last.opened = true;
      handlers.onOpen?.();
    };
    const stream = { onOpen, onData };
    await source
      .call({
        method: 'GET',
        path,
        accept,
        stream,
        repeatable: true,
        writes: false,
        silenceMs: source.silenceMs,
      })
      .catch((error: unknown) => Promise.reject(thrown ?? error));
  }

  for (let isPositionValid = false; !signal.aborted;) {
    const startedAt = Date.now();
    let askedPause = 0;
    last = { opened: false, gotEvent: false };
    try {
      if (position === undefined) await source.withResource(list);
      else if (!isPositionValid) await source.withResource(requireSameHistory);
      await source.withResource((resource) => (isPolled(resource) ? untilNextPoll() : follow(resource)));
      failures = Date.now() - startedAt < SHORTEST_STREAM_MS ? failures + 1 : 0;
      // A stream that delivered events and lasted its full time proves that the server knows our resource version.
      isPositionValid = last.gotEvent && Date.now() - startedAt >= source.silenceMs * TIMEOUT_SHARE;
    } catch (error) {
      if (signal.aborted) return;
      failures++;
      isPositionValid = false;
      // Load balancers cut idle connections. That counts as an outage only if the next request fails too.
      if (last.opened && isCut(error) && Date.now() - startedAt >= SHORTEST_STREAM_MS) {
        failures = 0;
        continue;
      }
      if (!last.opened && isServerDown(error)) position = undefined;
      if (error instanceof KubeError) askedPause = error.retryAfterMs ?? 0;
      if (error instanceof KubeError && error.status === 405 && position !== undefined) refusesWatch = true;
      else if (isVersionLost(error)) position = undefined;
      else handlers.onError?.(error instanceof Error ? error : new Error(String(error)));
    }
    if (failures === 0) continue;
    const backoff = FIRST_BACKOFF_MS * 2 ** (failures - 1);
    const pause = Math.min(Math.max(askedPause, backoff), LONGEST_BACKOFF_MS) * (1 + Math.random() / 4);
    await sleep(pause, undefined, { signal }).catch(() => undefined);
  }
}
