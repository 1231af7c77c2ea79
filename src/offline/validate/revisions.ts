import { highestIn } from '../../formats/versions.ts';
import { didYouMean } from '../../messages/nearest.ts';
import { hasMultipleSources, sourcesOf } from '../../model/target.ts';
import { mayBeRange, withTagPrefix } from '../../formats/revisions.ts';
import { errorIn, type Problem } from '../problem.ts';
import type { SurveyedApp } from '../find/survey.ts';
import { BRANCH, COMMIT, hasHistory } from '../checkout/trees.ts';
import type { Workspace } from '../workspace.ts';

type Absence = Pick<Problem, 'message' | 'need'>;

async function absenceOf(
  { git }: Workspace,
  history: string,
  revision: string,
  tagPrefix = '',
): Promise<Absence | undefined> {
  const refs = (await git.refs(history)).map(({ ref }) => ref);
  const tags = refs.flatMap((ref) => /^refs\/tags\/(.*)/.exec(ref)?.[1] ?? []);
  const names = [...refs.filter((ref) => BRANCH.test(ref)).map((ref) => ref.replace(BRANCH, '')), ...tags];
  const name = revision.replace(/^refs\/(?:heads|tags)\//, '');
  // Clones do not have pull request refs, and a repository without commits has no branches yet.
  if (names.includes(name) || name.startsWith('refs/') || (await git.commitOf(history, 'HEAD')) === undefined)
    return undefined;
  if (mayBeRange(revision) && highestIn(revision, tags, tagPrefix) !== undefined) return undefined;
  if (COMMIT.test(revision) && (await git.commitOf(history, revision)) !== undefined) return undefined;
  const message = `targetRevision "${revision}" is not a branch, tag or commit of this checkout`;
  if (!(await git.isPartial(history)))
    return { message: message + (didYouMean(name, names) || ' (git fetch may bring it)') };
  return ['main', 'master'].includes(name) ? undefined : { message, need: 'history' };
}

/** Reports each `targetRevision` that is missing from the local checkout of its repository. */
export function createRevisionCheck(workspace: Workspace): (app: SurveyedApp) => Promise<Problem[]> {
  const answers = new Map<string, Promise<Absence | undefined>>();
  return async (app) => {
    const { spec } = app.object;
    const lists = sourcesOf(spec).map(async (source, index): Promise<Problem[]> => {
      const checkout = workspace.checkoutOf(source);
      const revision = withTagPrefix(source.targetRevision?.trim() || 'HEAD', source.tagPrefix);
      if (checkout === undefined || revision === 'HEAD' || !hasHistory(checkout)) return [];
      const key = `${checkout.history} ${source.tagPrefix} ${revision}`;
      if (!answers.has(key))
        answers.set(key, absenceOf(workspace, checkout.history, revision, source.tagPrefix));
      const absence = await answers.get(key);
      const wasFetched = app.manifests !== undefined && (await workspace.treeOf(source)) === undefined;
      if (absence === undefined || wasFetched) return [];
      const path = hasMultipleSources(spec) ? ['spec', 'sources', index] : ['spec', 'source'];
      return [{ ...errorIn(app, absence.message, [...path, 'targetRevision']), need: absence.need }];
    });
    return (await Promise.all(lists)).flat();
  };
}
