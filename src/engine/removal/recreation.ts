import { mayRecreate } from '../../apply/recreate.ts';
import type { ApplyRequest } from '../../apply/types.ts';
import { keyOf, keyText, type KubeObject } from '../../model/object.ts';
import { confirmedIn } from '../confirmation/rules/answer.ts';
import type { StepContext } from '../context.ts';
import type { AppDestination } from '../destination/open.ts';
import { judgeRemoval } from './judge.ts';
import { isRun } from './rules/kinds.ts';

/**
 * Makes an apply request ask the gate before it deletes and recreates an object. If the gate objects to a
 * `Replace=true,Force=true`, the object is patched in place instead. A person is then asked only if the patch is
 * refused, for example because it changes an immutable field.
 */
export async function withRecreateGate<Request extends ApplyRequest>(
  context: StepContext,
  dest: AppDestination,
  request: Request,
): Promise<Request> {
  const { wanted, live, options } = request;
  async function objectionToRecreate(object: KubeObject): Promise<string | undefined> {
    const objection = await judgeRemoval(context, dest, object, {
      cause: 'recreate',
      options: [],
      confirmed: confirmedIn(dest.app, Date.now()),
      includes: () => false,
      targets: new Map([[keyText(keyOf(wanted)), wanted]]),
    });
    return objection?.message;
  }
  const recreatesAlways = live !== undefined && options.replace && mayRecreate(request) && !isRun(live);
  const staysInPlace = recreatesAlways && (await objectionToRecreate(live)) !== undefined;
  return {
    ...request,
    objectionToRecreate,
    options: staysInPlace ? { ...options, replace: false } : options,
  };
}
