import { InputError } from '../messages/errors.ts';
import type { Application } from '../model/application.ts';
import { describeKey } from '../model/object.ts';
import { compareResources, type ResourceChange } from '../offline/diff/resources.ts';
import { formatText } from '../offline/diff/text.ts';
import { hasColour } from '../operate/terminal/text.ts';
import { diffLiveApplication, type LiveFlags } from './live-application.ts';

const UNREAD =
  '# This resource may differ: you may not read it, and no worker has found it Synced at this revision.';

/** The app's differences from the cluster, rendered on this machine, with Secret values masked. */
export async function liveChanges(app: Application, flags: LiveFlags): Promise<ResourceChange[]> {
  const { changed, unread } = await diffLiveApplication(app, flags);
  const refused = changed.find(({ refusal }) => refusal !== undefined);
  if (refused) throw new InputError(`${describeKey(refused)}: ${refused.refusal}`);
  const compared = compareResources(
    changed.flatMap(({ normalizedLive }) => normalizedLive ?? []),
    changed.flatMap(({ predicted }) => predicted ?? []),
  );
  const unknown = unread.map(({ group, kind, namespace, name }): ResourceChange => ({
    group,
    kind,
    namespace,
    name,
    change: 'changed',
    diff: [UNREAD],
  }));
  return [...compared, ...unknown];
}

export function printChanges(
  name: string,
  resources: readonly ResourceChange[],
  stream: NodeJS.WriteStream,
): void {
  const apps = resources.length > 0 ? [{ name, change: 'changed', notes: [], resources } as const] : [];
  stream.write(formatText({ apps, unchanged: 0, problems: [] }, hasColour(stream)));
}
