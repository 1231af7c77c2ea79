import { setTimeout as sleep } from 'node:timers/promises';
import { isAlreadyExists, KubeError } from '../kube/errors.ts';
import { describeKey, keyOf, type KubeObject, versionedKeyOf } from '../model/object.ts';
import { creation } from './plan.ts';
import { send, takesDryRun } from './send.ts';
import type { Applied, ApplyRequest } from './types.ts';

const DELETION_TIMEOUT_MS = 60_000;
const FIRST_PAUSE_MS = 10;
const MAX_PAUSE_MS = 1000;

/** Thrown if a change needs the object to be recreated and a person must confirm that first. Nothing was written. */
export class RecreateHeld extends Error {
  override readonly name: string = 'RecreateHeld';
  readonly live: KubeObject;
  readonly reason: string;

  constructor(live: KubeObject, reason: string) {
    super(`${describeKey(keyOf(live))} is not recreated without a confirmation: ${reason}`);
    this.live = live;
    this.reason = reason;
  }
}

/** Whether `Force=true` may recreate the object. Never a Namespace or a CRD, whose contents would be deleted too. */
export function mayRecreate({ options, wanted }: ApplyRequest): boolean {
  const { group, kind } = keyOf(wanted);
  return (
    options.force &&
    !['/Namespace', 'apiextensions.k8s.io/CustomResourceDefinition'].includes(`${group}/${kind}`)
  );
}

/**
 * Dry-runs the create that would follow a delete. The API server validates an object before it checks the name, so
 * AlreadyExists means that the new object is valid. A port or quota that the old object holds is no failure either.
 */
export async function checkCreatable(request: ApplyRequest, target: KubeObject): Promise<void> {
  if (!(await takesDryRun(request))) return;
  try {
    await send(request, { verb: 'create', body: creation(target, request.options).body }, true);
  } catch (error) {
    const heldByOld = error instanceof KubeError && /already allocated|exceeded quota/.test(error.message);
    if (!isAlreadyExists(error) && !heldByOld) throw error;
  }
}

async function untilGone({ client }: ApplyRequest, old: KubeObject): Promise<void> {
  const deadline = Date.now() + DELETION_TIMEOUT_MS;
  for (let pause = FIRST_PAUSE_MS; ; pause = Math.min(pause * 2, MAX_PAUSE_MS)) {
    const found = await client.get(versionedKeyOf(old));
    if (found === undefined || found.metadata.uid !== old.metadata.uid) return;
    if (Date.now() > deadline) {
      const finalizers = found.metadata.finalizers?.join(', ') ?? 'none';
      const message = `${describeKey(keyOf(old))} is still being deleted (finalizers: ${finalizers})`;
      throw new KubeError({ status: 504, reason: 'Timeout', message });
    }
    await sleep(pause);
  }
}

/** Deletes the live object and creates the wanted one, after a dry run and the deletion gate have both allowed it. */
export async function recreate(
  request: ApplyRequest & { readonly live: KubeObject },
  target: KubeObject,
  dryRun: boolean,
): Promise<Applied> {
  const { client, live, options } = request;
  await checkCreatable(request, target);
  if (dryRun) return { action: 'replaced', object: target, warnings: [] };
  const objection = await request.objectionToRecreate?.(live);
  if (objection !== undefined) throw new RecreateHeld(live, objection);
  const { uid, resourceVersion } = live.metadata;
  await client.delete(versionedKeyOf(live), { uid, resourceVersion, propagation: 'Background' });
  await untilGone(request, live);
  const finishing = { ...request, client: request.finishingClient ?? client, live: undefined };
  return { action: 'replaced', ...(await send(finishing, creation(target, options), false)) };
}
