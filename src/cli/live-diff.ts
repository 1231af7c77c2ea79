import type { Application } from '../model/application.ts';
import { compareResources, type ResourceChange } from '../offline/diff/resources.ts';
import { formatText } from '../offline/diff/text.ts';
import { hasColour } from '../operate/text.ts';
import { diffLiveApplication, type LiveFlags } from './live-application.ts';

/** What differs from the cluster, rendered on this machine, with Secret values masked. */
export async function liveChanges(app: Application, flags: LiveFlags): Promise<ResourceChange[]> {
  const differences = await diffLiveApplication(app, flags);
  return compareResources(
    differences.flatMap(({ before }) => before ?? []),
    differences.flatMap(({ after }) => after ?? []),
  );
}

export function printChanges(
  name: string,
  resources: readonly ResourceChange[],
  stream: NodeJS.WriteStream,
): void {
  const apps = resources.length > 0 ? [{ name, change: 'changed', notes: [], resources } as const] : [];
  stream.write(formatText({ apps, unchanged: 0, problems: [] }, hasColour(stream)));
}
