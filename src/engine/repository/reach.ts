import { dirname, join } from 'node:path/posix';
import type { Application } from '../../model/application.ts';
import { projectNameOf } from '../../model/names.ts';
import { revisionsOf, sourcesOf } from '../../model/target.ts';
import { touchingFiles } from '../../render/inputs/touched.ts';
import { recordOf } from '../../state/app-record.ts';
import { someOf } from '../../state/conditions.ts';
import type { StepContext } from '../context.ts';
import { readAccess } from '../project/policy.ts';
import { readsKey } from '../source/inputs.ts';

/**
 * With more changed files than this, matching each file against each app costs more than hashing the apps'
 * files.
 */
const MOST_MATCHED_FILES = 200;

/**
 * Whether new revisions change a file that an app reads: `reached` if they do, `missed` if not. For
 * `unknown`, `advanceRevisions` decides later by comparing input digests.
 */
export type Reach =
  { readonly kind: 'reached'; readonly why: string } | { readonly kind: 'missed' | 'unknown' };

interface Changes {
  readonly files: readonly string[];
  /** Every ancestor folder of a changed file. */
  readonly folders: ReadonlySet<string>;
}

function changesOf(files: readonly string[]): Changes {
  const folders = new Set<string>();
  for (const file of files)
    for (let dir = dirname(file); !folders.has(dir); dir = dirname(dir)) folders.add(dir);
  return { files, folders };
}

/**
 * Returns a function that tells whether new revisions affect a settled app. It opens none of the app's files,
 * and lists the changes between each pair of commits only once.
 */
export function reachJudge(
  context: StepContext,
): (app: Application, revisions: readonly string[]) => Promise<Reach> {
  const lists = new Map<string, Promise<Changes>>();

  function changes(repoURL: string, project: string, from: string, to: string): Promise<Changes> {
    const key = JSON.stringify([repoURL, project, from, to]);
    const list = async (): Promise<Changes> => {
      const access = await readAccess(context, project);
      return changesOf(
        await context.renderer.changedFiles({ repoURL, access, from, to, signal: context.scope.signal }),
      );
    };
    const listed = lists.get(key) ?? list();
    lists.set(key, listed);
    return listed;
  }

  return async (app, revisions) => {
    const known = context.memos.reads.get(readsKey(app, recordOf(app).compared?.inputs ?? ''));
    let kind: 'missed' | 'unknown' = 'missed';
    for (const [index, { repoURL, path }] of sourcesOf(app.spec).entries()) {
      const [from = '', to = ''] = [revisionsOf(app.status?.sync)[index], revisions[index]];
      if (from === to) continue;
      const { files, folders } = await changes(repoURL, projectNameOf(app.spec), from, to);
      const reads = files.length <= MOST_MATCHED_FILES ? known?.[index] : undefined;
      const touched = reads ? touchingFiles(reads, files) : [];
      if (touched.length > 0) return { kind: 'reached', why: `it reads ${someOf(touched)}` };
      // An app with no resources has no file in its folder, so the folder can vanish with the files of a subfolder.
      if (reads && app.status?.resources?.length) continue;
      const folder = join(path || '.', '.');
      if (folder !== '.' && folders.has(folder.replace(/\/$/, '')))
        return { kind: 'reached', why: `${folder} changed` };
      if (!reads) kind = 'unknown';
    }
    return { kind };
  };
}
