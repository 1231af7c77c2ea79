import { eachOf } from '../../engine/destination/live.ts';
import { permittedAccess } from '../../engine/source/revision.ts';
import { shortRevisions } from '../../messages/phrases.ts';
import type { Application } from '../../model/application.ts';
import { revisionsOf, sourcesOf } from '../../model/target.ts';
import type { CommitSummary } from '../../git/types.ts';
import type { Installation } from '../installation.ts';
import { withLocalEngine } from '../local/engine.ts';

/** Commit summaries by short revision. */
export type Commits = Readonly<Record<string, CommitSummary>>;

/**
 * The author and subject of each commit in an app's history. Commits that this machine cannot fetch are omitted.
 */
export function readCommits({ home, namespace }: Installation, app: Application): Promise<Commits> {
  const deployed = (app.status?.history ?? []).flatMap((entry) =>
    sourcesOf(entry).map((source, index) => ({ source, commit: revisionsOf(entry)[index] ?? '' })),
  );
  const inGit = deployed.filter(({ source }) => !source.chart && !source.repoURL.startsWith('oci://'));
  return withLocalEngine({ ...home, namespace }, async (context) => {
    const summarize = async ({
      source,
      commit,
    }: (typeof inGit)[number]): Promise<[string, CommitSummary][]> => {
      const { access } = await permittedAccess(context, app, [source]);
      const { author, subject } = await context.renderer.summarizeCommit({
        repoURL: source.repoURL,
        access,
        commit,
      });
      return [[shortRevisions([commit]), { author, subject }]];
    };
    return Object.fromEntries((await eachOf(inGit, (each) => summarize(each).catch(() => []))).flat());
  });
}
