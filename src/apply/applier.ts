import { LRUCache } from 'lru-cache';
import { KubeError } from '../kube/errors.ts';
import { digestOf } from '../formats/digest.ts';
import { toJson } from '../formats/json.ts';
import type { KubeObject } from '../model/object.ts';
import { comparable, createChangeReader, type UpdateRequest } from './change.ts';
import { createComparer } from './compare.ts';
import { sameValue } from './difference.ts';
import { withFormerTracking } from './former-tracking.ts';
import { withoutPaths } from './keep-live.ts';
import { normalized } from './normalize.ts';
import { type Change, creation, localPatch, update, type Write } from './plan.ts';
import { predicted } from './predict.ts';
import { checkCreatable, mayRecreate, recreate } from './recreate.ts';
import { changesRole } from './role-bindings.ts';
import { isStale, onCurrent, send, type Sent, takesDryRun } from './send.ts';
import type { Applied, Applier, ApplyRequest, Comparison } from './types.ts';

/** How long a dry run's result is cached: long enough for a sync to reuse those of the comparison that started it. */
const DRY_RUN_CACHE_TTL_MS = 30_000;
const DRY_RUN_CACHE_BYTES = 16 * 1024 * 1024;
const MISSING: Comparison = { synced: false, changedPaths: [], warnings: [] };

function isUpdate(request: ApplyRequest): request is UpdateRequest {
  return request.live !== undefined;
}

function isInvalid(error: unknown, request: ApplyRequest): error is KubeError {
  return error instanceof KubeError && error.status === 422 && !isStale(error, request);
}

/** Whether a patch touches a field whose members exclude each other, such as a Deployment's `strategy`. */
function switchesUnion(patch: Write['body'] | undefined): patch is Write['body'] {
  return patch !== undefined && toJson(patch).includes('"$retainKeys":');
}

/** Create one applier per process, because it caches OpenAPI merge keys and the results of dry runs. */
export function createApplier(): Applier {
  const reader = createChangeReader();
  const dryRuns = new LRUCache<string, Sent>({
    ttl: DRY_RUN_CACHE_TTL_MS,
    maxSize: DRY_RUN_CACHE_BYTES,
    sizeCalculation: (sent) => toJson(sent).length,
  });

  async function dryRunWrite(request: UpdateRequest, change: Change, write: Write): Promise<Sent> {
    if (!(await takesDryRun(request))) return { object: predicted(change), warnings: [] };
    const { uid, resourceVersion } = request.live.metadata;
    const key = digestOf([request.client.identity, uid, resourceVersion, request.options.validate, write]);
    const known = dryRuns.get(key);
    if (known !== undefined) return known;
    const sent = await send(request, write, true);
    dryRuns.set(key, sent);
    return sent;
  }

  async function modify(request: UpdateRequest, change: Change, dryRun: boolean): Promise<Sent | undefined> {
    const patch = localPatch(change);
    const write = update(change, patch, dryRun);
    const submit = (one: Write): Promise<Sent> =>
      dryRun ? dryRunWrite(request, change, one) : send(request, one, false);
    try {
      return write && (await submit(write));
    } catch (error) {
      if (write?.verb !== 'apply' || !isInvalid(error, request) || !switchesUnion(patch)) throw error;
      // Server-side apply cannot remove a defaulted field that no manager owns, such as `rollingUpdate` when the
      // strategy changes to `Recreate`. Send a strategic merge patch first, then apply again.
      const patched = await submit({ verb: 'strategic', body: patch });
      if (dryRun) return patched;
      const live = patched.object;
      return modify({ ...request, live }, { ...change, live }, false);
    }
  }

  async function carryOut(request: ApplyRequest, dryRun: boolean): Promise<Applied> {
    const { options } = request;
    if (!isUpdate(request)) {
      const wanted = normalized(request.wanted);
      if (dryRun && !(await takesDryRun(request))) return { action: 'created', object: wanted, warnings: [] };
      const write = creation(wanted, options);
      return { action: 'created', ...(await send(request, write, dryRun)) };
    }
    const change = await reader.changeOf(request, { respectIgnored: options.respectIgnored, dryRun });
    if (changesRole(request) || (options.replace && mayRecreate(request)))
      return recreate(request, change.target, dryRun);
    try {
      const sent = await modify(request, change, dryRun);
      if (sent === undefined) return { action: 'unchanged', object: request.live, warnings: [] };
      if (options.replace) return { action: 'replaced', ...sent };
      const same = sameValue(comparable(request, request.live), comparable(request, sent.object));
      return { action: same ? 'unchanged' : 'configured', ...sent };
    } catch (error) {
      if (!isInvalid(error, request)) throw error;
      if (mayRecreate(request)) return recreate(request, change.target, dryRun);
      // If a patch has a value of the wrong type, the error names no field. A dry-run create gives an error that
      // does.
      if (error.causes.some(({ field }) => field === 'patch')) await checkCreatable(request, change.target);
      throw error;
    }
  }

  async function preview(
    request: ApplyRequest,
  ): Promise<{ before: KubeObject | undefined; after: KubeObject }> {
    if (!isUpdate(request)) return { before: undefined, after: comparable(request, request.wanted) };
    const options = { ...request.options, respectIgnored: true };
    const { object } = await carryOut(withFormerTracking({ ...request, options }), true);
    const shown = async (live: KubeObject): Promise<KubeObject> => {
      const ignored = await reader.ignoredIn({ ...request, live }, normalized(request.wanted));
      return withoutPaths(comparable(request, live), ignored.live);
    };
    return { before: await shown(request.live), after: await shown(object) };
  }

  const compare = createComparer(reader, dryRunWrite);
  return {
    compare: (first) =>
      onCurrent(first, async (request) =>
        isUpdate(request) ? compare(withFormerTracking(request)) : MISSING,
      ),
    dryRun: (first) => onCurrent(first, (request) => carryOut(request, true)),
    apply: (first) => onCurrent(first, (request) => carryOut(request, false)),
    preview: (first) => onCurrent(first, preview),
  };
}
