import { LRUCache } from 'lru-cache';
import { upTo } from '../bounds/cache-size.ts';
import { isTransient, KubeError } from '../kube/errors.ts';
import { digestOf } from '../formats/digest.ts';
import { isRecord } from '../formats/fields.ts';
import { type ChangeReader, comparable, type UpdateRequest } from './change.ts';
import { changedPaths, type Path, pathText } from './difference.ts';
import { rulesFor } from './ignored-paths.ts';
import { keepLive } from './keep-live.ts';
import { type Change, localPatch, update, type Write } from './plan.ts';
import { isStale, type Sent } from './send.ts';
import type { Comparison } from './types.ts';

const MOST_PATHS = 20;
const MOST_VERDICTS = 100_000;
const SYNCED: Comparison = { synced: true, changedPaths: [], warnings: [] };

export type Rehearse = (request: UpdateRequest, change: Change, write: Write) => Promise<Sent>;

function verdict(paths: readonly Path[], warnings: readonly string[]): Comparison {
  const texts = [...new Set(paths.map(pathText))].slice(0, MOST_PATHS);
  return { synced: paths.length === 0, changedPaths: texts, warnings };
}

function pathsOfPatch(patch: unknown, path: Path = []): Path[] {
  if (!isRecord(patch) || Object.keys(patch).length === 0) return [path];
  return Object.entries(patch)
    .filter(([key]) => key !== '$retainKeys')
    .flatMap(([key, inner]) => pathsOfPatch(inner, [...path, key.replace(/^\$\w+\//, '')]));
}

/** An empty patch needs no request. Any other may still change nothing, and a dry run tells. */
export function createComparer(
  reader: ChangeReader,
  rehearse: Rehearse,
): (request: UpdateRequest) => Promise<Comparison> {
  const verdicts = new LRUCache<string, Comparison>(upTo(MOST_VERDICTS));

  async function judge(request: UpdateRequest, change: Change, write: Write): Promise<Comparison> {
    const { object, warnings } = await rehearse(request, change, write);
    const [before, after] = [comparable(request, request.live), comparable(request, object)];
    const heeded = keepLive(after, before, await reader.ignoredIn(request, after));
    const dropped = warnings.filter((warning) => warning.includes('unknown field'));
    return verdict(changedPaths(before, comparable(request, heeded)), dropped);
  }

  return async (request) => {
    const { client, live, options } = request;
    const change = await reader.changeOf(request, { respectIgnored: true, dryRun: true });
    const patch = localPatch(change);
    // What others have added is no drift, even where a sync would replace it.
    const asPatch = { ...options, replace: false, serverSide: options.serverSide && !options.replace };
    const write = patch && update({ ...change, options: asPatch }, patch, true);
    if (write === undefined) return SYNCED;
    // By content, since a busy status moves the resourceVersion all the time.
    const question = [client.identity, write, patch, options.validate, rulesFor(request)];
    const key = digestOf([question, comparable(request, live)]);
    try {
      const answer = verdicts.get(key) ?? (await judge(request, change, write));
      verdicts.set(key, answer);
      return answer;
    } catch (error) {
      if (!(error instanceof KubeError) || isTransient(error) || isStale(error, request)) throw error;
      return verdict(pathsOfPatch(patch), options.force || options.replace ? [] : [error.message]);
    }
  };
}
