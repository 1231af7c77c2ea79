import { LRUCache } from 'lru-cache';
import { upTo } from '../cache/memory-limit.ts';
import { KubeError } from '../kube/errors.ts';
import { digestOf } from '../formats/digest.ts';
import type { KubeObject } from '../model/object.ts';
import { type ChangeReader, comparable, type UpdateRequest } from './change.ts';
import { patchedFields } from './custom-resources.ts';
import { type Path, pathText } from './difference.ts';
import { rulesFor } from './ignored-paths.ts';
import { keepLive } from './keep-live.ts';
import { patchEffects } from './patch-effects.ts';
import { type Change, localPatch, update, type Write } from './plan.ts';
import { predicted } from './predict.ts';
import { changesRole } from './role-bindings.ts';
import { isStale, type Sent } from './send.ts';
import type { Comparison } from './types.ts';

const MAX_PATHS = 20;
const MAX_VERDICTS = 100_000;
const SYNCED: Comparison = { synced: true, changedPaths: [], warnings: [] };

export type DryRunWrite = (request: UpdateRequest, change: Change, write: Write) => Promise<Sent>;

function verdict(paths: readonly Path[], warnings: readonly string[]): Comparison {
  const texts = [...new Set(paths.map(pathText))].slice(0, MAX_PATHS);
  return { synced: paths.length === 0, changedPaths: texts, warnings };
}

/**
 * Compares a resource with its live object. An empty patch means Synced, with no request. A patch that is not empty
 * may still change nothing once defaults are applied, so a dry run decides. If the API server refuses the dry run or
 * a webhook is down, the result is predicted locally.
 */
export function createComparer(
  reader: ChangeReader,
  dryRunWrite: DryRunWrite,
): (request: UpdateRequest) => Promise<Comparison> {
  const verdicts = new LRUCache<string, Comparison>(upTo(MAX_VERDICTS));

  return async (request) => {
    const { client, live, options } = request;
    const change = await reader.changeOf(request, { respectIgnored: true, dryRun: true });
    const patch = localPatch(change);
    // Compare as a patch even with `Replace=true`: fields that others added are not drift, though a sync would drop
    // them.
    const asPatch = { ...options, replace: false, serverSide: options.serverSide && !options.replace };
    const write = patch && update({ ...change, options: asPatch }, patch, true);
    if (patch === undefined || write === undefined) return SYNCED;
    const before = comparable(request, live);

    async function driftIn(object: KubeObject): Promise<Path[]> {
      const outcome = comparable(request, object);
      const withIgnoredKept = keepLive(outcome, before, await reader.ignoredIn(request, outcome));
      return patchEffects(patch, { before, after: comparable(request, withIgnoredKept) }, change.shape);
    }

    // Cache by content, because frequent status updates change the resourceVersion all the time.
    const sent = write.verb === 'json' ? change.target : write;
    const key = digestOf([client.identity, sent, patch, options.validate, rulesFor(request), before]);
    const known = verdicts.get(key);
    if (known !== undefined) return known;
    try {
      const { object, warnings } = await dryRunWrite(request, change, write);
      const dropped = warnings.filter((warning) => warning.includes('unknown field'));
      const answer = verdict(await driftIn(object), dropped);
      verdicts.set(key, answer);
      return answer;
    } catch (error) {
      if (!(error instanceof KubeError) || error.status === 429 || isStale(error, request)) throw error;
      // `predicted` keeps defaults inside list items. The API server adds those to built-in kinds, but to few others.
      const paths = await driftIn(
        change.shape ? predicted(change) : { ...live, ...patchedFields(patch, live, change.target) },
      );
      const isExpected = options.force || options.replace || changesRole(request);
      return verdict(paths, isExpected || paths.length === 0 ? [] : [error.message]);
    }
  };
}
