import { existsSync } from 'node:fs';
import { join } from 'node:path';
import type { Source } from '../../model/source.ts';
import { repositoryKey } from './checkouts.ts';
import type { Workspace } from '../workspace.ts';

/** A warning for a source that is not read from the working tree, although the user would probably expect that. */
export async function sourceNote(workspace: Workspace, source: Source): Promise<string | undefined> {
  const { repoURL, path = '', chart } = source;
  const tree = await workspace.treeOf(source);
  if (tree?.otherBranch !== undefined)
    return `read from branch ${tree.otherBranch}, without the working tree's edits (see --ignore-revisions)`;
  const { checkouts } = workspace;
  if (
    tree !== undefined ||
    chart ||
    !/\w/.test(path) ||
    checkouts.some(({ url }) => repositoryKey(url) === repositoryKey(repoURL))
  )
    return undefined;
  const likely = checkouts.find(({ dir }) => existsSync(join(dir, path)));
  return (
    likely &&
    `${path} is not read from this checkout, which has no such remote: to use it, add --repo ${repoURL}=${likely.history}`
  );
}
