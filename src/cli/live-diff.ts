import { relative, resolve } from 'node:path';
import type { Application } from '../model/application.ts';
import { InputError } from '../model/errors.ts';
import { compareResources, type ResourceChange } from '../offline/diff/resources.ts';
import { formatText } from '../offline/diff/text.ts';
import { requirePaths } from '../offline/files.ts';
import { checkoutRoot, isInside, realPath } from '../offline/git.ts';
import { askedRevisions, type RevisionFlags } from '../operate/sync-request.ts';
import { hasColour } from '../operate/text.ts';
import { diffLiveApplication, type LiveRequest } from './live-application.ts';
import type { OperatingOptions } from './operating.ts';

export interface DiffFlags extends OperatingOptions, RevisionFlags {
  readonly local?: string;
  readonly localRepoRoot?: string;
  readonly pluginDir?: string;
}

function localTree({ local, localRepoRoot }: DiffFlags): LiveRequest['local'] {
  if (local === undefined) return undefined;
  requirePaths([local, localRepoRoot ?? local]);
  const folder = realPath(resolve(local));
  const root =
    localRepoRoot === undefined ? (checkoutRoot(folder) ?? folder) : realPath(resolve(localRepoRoot));
  if (!isInside(root, folder))
    throw new InputError(`--local ${local} is not inside --local-repo-root ${localRepoRoot}`);
  return { root, path: relative(root, folder) || '.' };
}

/** What a pruning sync would change, rendered on this machine, with Secret values masked. */
export async function liveChanges(app: Application, flags: DiffFlags): Promise<ResourceChange[]> {
  const { kubeconfig, context, namespace, pluginDir } = flags;
  const name = `${app.metadata.namespace}/${app.metadata.name}`;
  const revisions = askedRevisions(app, flags);
  const differences = await diffLiveApplication({
    kubeconfig,
    context,
    namespace,
    pluginDir,
    name,
    revisions,
    local: localTree(flags),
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
