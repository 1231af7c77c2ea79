import { join, relative, resolve } from 'node:path';
import type { Application } from '../model/application.ts';
import { InputError } from '../messages/errors.ts';
import type { Source } from '../model/source.ts';
import { hasMultipleSources, sourcesOf } from '../model/target.ts';
import { isInside } from '../workspace/files/paths.ts';
import { type Checkout, folderAt, repositoryKey } from './checkout/checkouts.ts';
import { checkoutRoot, resolvedPath } from './checkout/git.ts';
import { type Defined, failOnErrors } from './problem.ts';
import { isNamed, unknownApp } from './select.ts';
import { surveyApps } from './find/survey.ts';
import type { Workspace } from './workspace.ts';

export interface LocalFlags {
  readonly local?: string;
  readonly localRepoRoot?: string;
}

/**
 * Finds the app of this name, whether it is in a file or generated. Errors in other objects are reported only if
 * it is not found.
 */
export async function pickApp(
  workspace: Workspace,
  name: string,
  file: string,
): Promise<Defined<Application>> {
  const { applications, problems } = workspace.inventory;
  const named = (app: Defined<Application>): boolean => isNamed(app.object, name);
  failOnErrors(
    problems.filter((problem) => problem.name === name.split('/').at(-1) && !applications.some(named)),
  );
  const survey = applications.some(named)
    ? undefined
    : await surveyApps(workspace, { shouldRender: () => false });
  const apps = survey?.apps ?? applications;
  const [app, second] = apps.filter(named);
  if (app !== undefined && second === undefined) return app;
  if (app !== undefined && second !== undefined)
    throw new InputError(
      `"${name}" matches the Applications at ${app.origin.locate()} and ${second.origin.locate()}: write NAMESPACE/NAME, or remove one`,
    );
  const sets = new Set(workspace.inventory.sets.map(({ object }) => object.metadata.name));
  failOnErrors(
    (survey?.problems ?? []).filter((problem) => problem.name === undefined || sets.has(problem.name)),
  );
  throw unknownApp(
    name,
    apps.map(({ object }) => object),
    file,
  );
}

function rootAround(local: string): string {
  return checkoutRoot(local) ?? (isInside(resolvedPath('.'), local) ? resolvedPath('.') : local);
}

/** The repository root, and the path of `--local` relative to it. */
export function localFolders({ local, localRepoRoot }: LocalFlags): { root?: string; path?: string } {
  const given = localRepoRoot === undefined ? undefined : folderAt(localRepoRoot, '--local-repo-root');
  if (local === undefined) return { root: given };
  const folder = folderAt(local, '--local');
  const root = given ?? rootAround(folder);
  if (isInside(root, folder)) return { root, path: relative(root, folder) || '.' };
  throw new InputError(`--local ${local} is outside --local-repo-root ${localRepoRoot}`);
}

/**
 * Guesses which of several sources the local flags refer to: by its path, by its repository, or because it is
 * the only Git source.
 */
function meantSource(
  sources: readonly Source[],
  path: string | undefined,
  isMapped: (source: Source) => boolean,
): Source | undefined {
  const inGit = sources.filter(({ chart }) => !chart);
  const candidates = path === undefined ? inGit : inGit.filter((source) => source.path);
  const identity = (source: Source): unknown => (path === undefined ? repositoryKey(source.repoURL) : source);
  const guesses = [
    candidates.filter((source) => path !== undefined && resolve('/', source.path ?? '') === join('/', path)),
    candidates.filter(isMapped),
    candidates,
  ];
  return guesses.find((guess) => new Set(guess.map(identity)).size === 1)?.[0];
}

/** The app with its source's path replaced by `--local`, and the checkout at `--local-repo-root`. */
export function localize(
  app: Application,
  flags: LocalFlags,
  known: readonly Checkout[],
): { app: Application; checkout?: Checkout } {
  const { root, path } = localFolders(flags);
  const sources = sourcesOf(app.spec);
  if (root === undefined || sources.length === 0) return { app };
  const urls = new Set(known.filter(({ dir }) => dir === root).map(({ url }) => repositoryKey(url)));
  const meant =
    sources.length === 1
      ? sources[0]
      : meantSource(sources, path, ({ repoURL }) => urls.has(repositoryKey(repoURL)));
  if (meant === undefined)
    throw new InputError(
      `cannot tell which source of ${app.metadata.name} the local folder stands for: use --repo URL=DIR instead`,
    );
  const replaced = sources.map((source) =>
    source === meant && path !== undefined ? { ...source, path, chart: undefined } : source,
  );
  const spec = {
    ...app.spec,
    ...(hasMultipleSources(app.spec) ? { sources: replaced } : { source: replaced[0] }),
  };
  return {
    app: { ...app, spec },
    checkout: { url: meant.repoURL, dir: root, history: root, anyRevision: true },
  };
}
