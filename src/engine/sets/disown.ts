import type { Application } from '../../model/application.ts';
import type { ApplicationSet } from '../../model/applicationset.ts';
import type { StepContext } from '../context.ts';
import { ownersWith } from './rules/ownership.ts';
import { refOf } from './store.ts';
import { whileUnchanged } from './writes.ts';

/** Removes the set's owner reference from an app. With `heir`, that set becomes the app's controller instead. */
export async function disown(context: StepContext, app: Application, heir?: ApplicationSet): Promise<void> {
  const freed = await whileUnchanged(context, app, (live) => {
    const ownerReferences = heir
      ? ownersWith(heir, live)
      : live.metadata.ownerReferences?.filter((owner) => !owner.controller);
    const { resourceVersion } = live.metadata;
    return context.home.patch(refOf(live), 'merge', { metadata: { ownerReferences, resourceVersion } });
  });
  if (freed === undefined)
    throw new Error(`Application ${app.metadata.name} changed while it was being disowned`);
}
