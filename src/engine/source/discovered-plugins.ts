import { posix } from 'node:path';
import { normalizeRepoUrl } from '../../formats/repo-url.ts';
import { hideUrlCredentials } from '../../messages/errors.ts';
import type { Application } from '../../model/application.ts';
import type { Source } from '../../model/source.ts';

type Sources = { readonly source?: Source; readonly sources?: readonly Source[] } | undefined;

/**
 * Identifies a source regardless of `targetRevision`, because files at a new revision still need the same
 * plugin.
 */
function identityOf({ repoURL, path, chart, plugin }: Source): string {
  const url = normalizeRepoUrl(hideUrlCredentials(repoURL ?? ''));
  return JSON.stringify([url, posix.join('/', path ?? '', '/'), chart ?? '', plugin !== undefined]);
}

function listed(found: Sources): readonly Source[] {
  return found?.sources?.length ? found.sources : [found?.source ?? []].flat();
}

/**
 * For each source, whether the status says that a plugin rendered it. A failed comparison updates
 * `comparedTo` but keeps the old source types, so the sources of the last sync are checked too. Otherwise a
 * typo in the source, later reverted, would lose the plugin.
 */
export function renderedByPlugin({ status }: Application, sources: readonly Source[]): boolean[] {
  const types = status?.sourceTypes?.length ? status.sourceTypes : [status?.sourceType];
  const recorded = [status?.sync?.comparedTo, status?.history?.at(-1)]
    .map(listed)
    .filter((each) => each.length > 0);
  const known = (recorded.length > 0 ? recorded : [sources]).flatMap((earlier) =>
    earlier.filter((_, index) => types[index] === 'Plugin').map(identityOf),
  );
  return sources.map((source) => known.length > 0 && known.includes(identityOf(source)));
}
