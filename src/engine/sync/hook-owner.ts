import { InputError } from '../../messages/errors.ts';
import { describeKey, keyOf, type KubeObject } from '../../model/object.ts';
import { appOfInstance, ownerOf } from '../../model/tracking.ts';
import { findApp } from '../../state/applications.ts';
import type { StepContext } from '../context.ts';
import type { AppDestination } from '../destination/open.ts';

/**
 * Whether this app may replace an existing object that has its hook's name. It may if the object is its own, has no
 * owner, or belongs to an app that is gone. It must wait (false) if the owner is being deleted. If the object belongs
 * to any other app, this throws.
 */
export async function mayTakeHook(
  context: StepContext,
  dest: AppDestination,
  live: KubeObject,
): Promise<boolean> {
  const owner = ownerOf(live, dest.settings.tracking);
  if (owner === undefined || owner === dest.instance) return true;
  const other = await findApp(context, appOfInstance(owner, context.namespace));
  if (other === undefined) return true;
  // Do not wait if this app is being deleted too, because two such apps could wait for each other forever.
  if (other.metadata.deletionTimestamp && !dest.app.metadata.deletionTimestamp) return false;
  throw new InputError(`the hook ${describeKey(keyOf(live))} belongs to the application ${owner}`);
}
