import { fieldAt, listAt, textAt } from '../../formats/fields.ts';

/** A push event. It only selects the apps to wake; revisions always come from the repository itself. */
export interface Push {
  readonly kind: 'push';
  readonly urls: readonly string[];
  /** `project/repo`, for a provider that sends no URL. */
  readonly path?: string;
  /** Each is like `refs/heads/main` or `refs/tags/v1.2.3`. */
  readonly refs: readonly string[];
  readonly movesHead: boolean;
}

/** A pull request was opened, changed or closed. */
export interface PullRequestChange {
  readonly kind: 'pullRequest';
  /** The provider's field name in the pull request generator. */
  readonly provider: 'github' | 'gitlab';
  readonly url: string;
  /** The names that a generator may use for the repository: `owner/repo`, or GitLab's project ID. */
  readonly names: readonly string[];
}

export type RepositoryEvent = Push | PullRequestChange;

/** A parsed webhook body. Undefined if the body does not match the event type in its headers. */
export type Reading = RepositoryEvent | 'irrelevant' | undefined;

const URL_FIELDS = ['html_url', 'clone_url', 'ssh_url', 'web_url', 'git_http_url', 'git_ssh_url'];
/** The actions that change what the generator lists. `edited` may have changed the title or the target branch. */
const GITHUB_ACTIONS = ['opened', 'reopened', 'closed', 'synchronize', 'labeled', 'unlabeled', 'edited'];
const GITLAB_ACTIONS = ['open', 'reopen', 'close', 'update', 'merge'];

/** If the event does not name the default branch (`head`), assume that the push moved it. */
function push(places: Pick<Push, 'urls' | 'path'>, named: readonly string[], head: string): Push | undefined {
  const [urls, refs] = [places.urls.filter(Boolean), named.filter(Boolean)];
  if (refs.length === 0 || (urls.length === 0 && !places.path)) return undefined;
  const movesHead = head === '' || refs.includes(head.startsWith('refs/') ? head : `refs/heads/${head}`);
  return { kind: 'push', ...places, urls, refs, movesHead };
}

/** GitHub, Gitea and Gogs describe the repository under `repository`, GitLab under `project`. */
export function pushOf(body: unknown): Push | undefined {
  const texts = (field: string): string[] =>
    ['repository', 'project'].map((holder) => textAt(body, holder, field));
  return push(
    { urls: URL_FIELDS.flatMap(texts) },
    [textAt(body, 'ref')],
    texts('default_branch').find(Boolean) ?? '',
  );
}

/** A change has no `new` state if it deletes its branch or tag. */
export function bitbucketPushOf(body: unknown): Push | undefined {
  const refs = listAt(body, 'push', 'changes').map((change) => {
    const state = fieldAt(change, 'new') ?? fieldAt(change, 'old');
    const name = textAt(state, 'name');
    return name && `refs/${textAt(state, 'type').endsWith('tag') ? 'tags' : 'heads'}/${name}`;
  });
  return push({ urls: [textAt(body, 'repository', 'links', 'html', 'href')] }, refs, '');
}

export function bitbucketServerPushOf(body: unknown): Push | undefined {
  const repository = fieldAt(body, 'repository');
  const urls = listAt(repository, 'links', 'clone').map((link) => textAt(link, 'href'));
  const [project, slug] = [textAt(repository, 'project', 'key'), textAt(repository, 'slug')];
  const path = urls.length === 0 && project && slug ? `${project}/${slug}` : undefined;
  return push(
    { urls, path },
    listAt(body, 'changes').map((change) => textAt(change, 'ref', 'id')),
    '',
  );
}

export function azureDevOpsPushOf(body: unknown): Push | undefined {
  const repository = fieldAt(body, 'resource', 'repository');
  const refs = listAt(body, 'resource', 'refUpdates').map((update) => textAt(update, 'name'));
  return push({ urls: [textAt(repository, 'remoteUrl')] }, refs, textAt(repository, 'defaultBranch'));
}

export function gitHubPullRequestOf(body: unknown): Reading {
  const [url, name] = [textAt(body, 'repository', 'html_url'), textAt(body, 'repository', 'full_name')];
  if (url === '' || name === '') return undefined;
  if (!GITHUB_ACTIONS.includes(textAt(body, 'action'))) return 'irrelevant';
  return { kind: 'pullRequest', provider: 'github', url, names: [name] };
}

export function gitLabMergeRequestOf(body: unknown): Reading {
  const url = textAt(body, 'project', 'web_url');
  const id = fieldAt(body, 'object_attributes', 'target_project_id');
  if (url === '' || typeof id !== 'number') return undefined;
  if (!GITLAB_ACTIONS.includes(textAt(body, 'object_attributes', 'action'))) return 'irrelevant';
  const names = [String(id), textAt(body, 'project', 'path_with_namespace')];
  return { kind: 'pullRequest', provider: 'gitlab', url, names };
}
