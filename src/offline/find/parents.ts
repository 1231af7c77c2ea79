import { join } from 'node:path';
import type { ApplicationSpec } from '../../model/application.ts';
import type { Source } from '../../model/source.ts';
import { sourcesOf } from '../../model/target.ts';
import { isInside } from '../../workspace/files/paths.ts';
import { filesOf, type Reads } from '../checkout/reads.ts';
import type { Workspace } from '../workspace.ts';
import { mayDefineApps } from './may-define-apps.ts';
import type { Builder } from './builders.ts';

/**
 * Whether a source deploys the builder's folder. Only the path is compared, because a fork or mirror has another
 * URL.
 */
export function pointsAt({ path, chart }: Source, builder: Builder): boolean {
  return !chart && path !== undefined && join('/', path, '/') === join('/', builder.path, '/');
}

/**
 * Returns a test, without rendering, of whether an app may be a parent of apps under the given paths or, with
 * `recursive`, of any apps.
 */
export function createParentCheck(
  workspace: Workspace,
  recursive: boolean,
): (spec: ApplicationSpec, reads: readonly Reads[]) => boolean {
  const answers = new Map<string, boolean>();
  const definesApps = (read: Reads): boolean => {
    const key = JSON.stringify([read.tree.dir, read.source.path, read.inputs]);
    const answer = answers.get(key) ?? filesOf([read]).some(({ path }) => mayDefineApps(path));
    answers.set(key, answer);
    return answer;
  };
  const isAmongPaths = ({ tree, source }: Reads): boolean =>
    workspace.folders.some((folder) =>
      isInside(folder, join(tree.dir, source.path ?? '', '.').replace(/\/$/, '')),
    );
  return (spec, reads) => {
    const unread = sourcesOf(spec).filter((source) => !reads.some((read) => read.source === source));
    if (recursive)
      return unread.length > 0 || reads.some((read) => read.inputs === 'unknown' || definesApps(read));
    const isPinned = (source: Source): boolean =>
      workspace.checkoutOf(source) !== undefined &&
      workspace.files.builders.some((each) => pointsAt(source, each));
    return (
      unread.some(isPinned) ||
      reads.some((read) => Boolean(read.source.path) && isAmongPaths(read) && definesApps(read))
    );
  };
}
