import { fieldAt, listAt, textAt } from '../../formats/fields.ts';
import { normalizeRepoUrl } from '../../formats/repo-url.ts';
import { highestIn } from '../../formats/versions.ts';
import type { Application } from '../../model/application.ts';
import type { Source } from '../../model/source.ts';
import { sourcesOf } from '../../model/target.ts';
import type { PullRequestChange, Push, RepositoryEvent } from './events.ts';

const DEFAULT_HOST = { github: 'github.com', gitlab: 'gitlab.com' };

/** Normalizes a repository's web, HTTPS or SSH URL, with any port, to `host/org/repo`. */
function repositoryKeyOf(url: string): string {
  return normalizeRepoUrl(url)
    .replace(/^[a-z+]+:\/\//, '')
    .replace(/^[^/@]*@/, '')
    .replace(/^(?:alt)?ssh\./, '')
    .replace(/^([^/:]+):\d+\//, '$1/')
    .replace(/^dev\.azure\.com\/v3\/([^/]+\/[^/]+)\//, 'dev.azure.com/$1/_git/');
}

/** Normalizes the URL of a service's web pages or of its API to one host name. */
function hostOf(url: string): string {
  return repositoryKeyOf(url).replace(/^api\.|(?::\d+)?(?:\/.*)?$/gs, '');
}

export function pushMoves(
  { urls, path, refs, movesHead }: Push,
  repoURL: string,
  targetRevision = '',
  tagPrefix = '',
): boolean {
  const place = repositoryKeyOf(repoURL);
  if (
    !urls.some((url) => repositoryKeyOf(url) === place) &&
    !(path && place.endsWith(`/${path.toLowerCase()}`))
  )
    return false;
  if (targetRevision === '' || targetRevision === 'HEAD') return movesHead;
  return refs.some((ref) => {
    const name = ref.replace(/^refs\/(?:heads|tags)\//, '');
    if (targetRevision === ref || targetRevision === name || tagPrefix + targetRevision === name) return true;
    return ref.startsWith('refs/tags/') && highestIn(targetRevision, [name], tagPrefix) !== undefined;
  });
}

export function movesSource(
  event: RepositoryEvent,
  { chart, repoURL, targetRevision, tagPrefix }: Source,
): boolean {
  return event.kind === 'push' && !chart && pushMoves(event, repoURL, targetRevision, tagPrefix);
}

export function movesApp(event: RepositoryEvent, app: Pick<Application, 'spec'>): boolean {
  return sourcesOf(app.spec).some((source) => movesSource(event, source));
}

function movesGit(push: Push, git: unknown): boolean {
  const [repoURL, revision] = [textAt(git, 'repoURL'), textAt(git, 'revision')];
  return (
    repoURL.includes('{{') || pushMoves(push, repoURL, revision.includes('{{') ? push.refs[0] : revision)
  );
}

function movesPullRequests({ provider, url, names }: PullRequestChange, generator: unknown): boolean {
  const service = fieldAt(generator, provider);
  if (service === undefined) return false;
  const api = textAt(service, 'api') || DEFAULT_HOST[provider];
  const name =
    provider === 'gitlab'
      ? textAt(service, 'project')
      : `${textAt(service, 'owner')}/${textAt(service, 'repo')}`;
  return (
    (api.includes('{{') || hostOf(api) === hostOf(url)) &&
    (name.includes('{{') || names.some((it) => it.toLowerCase() === name.toLowerCase()))
  );
}

/**
 * Whether any generator, including those nested in matrix and merge, may read what changed. Templated fields
 * and plugins are assumed to.
 */
export function movesGenerators(event: RepositoryEvent, holder: unknown): boolean {
  return listAt(holder, 'generators').some((generator) => {
    const [git, pullRequest, plugin] = ['git', 'pullRequest', 'plugin'].map((kind) =>
      fieldAt(generator, kind),
    );
    if (plugin) return true;
    if (git) return event.kind === 'push' && movesGit(event, git);
    if (pullRequest) return event.kind === 'pullRequest' && movesPullRequests(event, pullRequest);
    return ['matrix', 'merge'].some((kind) => movesGenerators(event, fieldAt(generator, kind)));
  });
}
