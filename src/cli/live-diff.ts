import type { Application } from '../model/application.ts';
import { compareResources, type ResourceChange } from '../offline/diff/resources.ts';
import { formatText } from '../offline/diff/text.ts';
import { localFolders } from '../offline/local-app.ts';
import { askedRevisions, type RevisionFlags } from '../operate/sync-request.ts';
import { hasColour } from '../operate/text.ts';
import { diffLiveApplication } from './live-application.ts';
import type { OperatingOptions } from './operating.ts';

export interface DiffFlags extends OperatingOptions, RevisionFlags {
  readonly local?: string;
  readonly localRepoRoot?: string;
  readonly pluginDir?: string;
}

/** What a pruning sync would change, rendered on this machine, with Secret values masked. */
export async function liveChanges(app: Application, flags: DiffFlags): Promise<ResourceChange[]> {
  const { kubeconfig, context, namespace, pluginDir } = flags;
  const name = `${app.metadata.namespace}/${app.metadata.name}`;
  const revisions = askedRevisions(app, flags);
  const { root, path } = localFolders(flags);
  const differences = await diffLiveApplication({
    kubeconfig,
    context,
    namespace,
    pluginDir,
    name,
    revisions,
    local: root && path ? { root, path } : undefined,
  });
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
