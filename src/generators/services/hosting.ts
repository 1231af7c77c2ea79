import { InputError } from '../../messages/errors.ts';
import { fieldAt } from '../../formats/fields.ts';
import { compileRegexp } from '../../template/functions/regexps.ts';
import type { Context } from '../context.ts';

export interface PullRequest {
  readonly number: number;
  readonly title: string;
  readonly branch: string;
  readonly targetBranch: string;
  readonly sha: string;
  readonly author: string;
  readonly labels: readonly string[];
}

export interface HostedRepository {
  /** The repository's ID at the hosting service. */
  readonly id: number | string;
  readonly organization: string;
  readonly name: string;
  readonly urls: { readonly ssh: string; readonly https: string };
  /** Empty in a repository without commits. */
  readonly defaultBranch: string;
  readonly labels: readonly string[];
}

export interface Branch {
  readonly name: string;
  readonly sha: string;
}

/** A container of repositories: an organization, a group, a workspace or a project. */
export interface Organization {
  repositories(): Promise<HostedRepository[]>;
  /** Only the default branch, unless the generator sets `allBranches`. */
  branches(repository: HostedRepository): Promise<Branch[]>;
  hasPath(repository: HostedRepository, branch: Branch, path: string): Promise<boolean>;
}

/** The error for a generator that names no supported provider; undefined if it names one. */
export function providerProblem(generator: object, providers: object): string | undefined {
  const supported = Object.keys(providers).filter((name) => name !== 'awsCodeCommit');
  if (supported.some((name) => fieldAt(generator, name))) return undefined;
  const problem = fieldAt(generator, 'awsCodeCommit')
    ? 'awsCodeCommit is not supported'
    : 'the generator names no provider';
  return `${problem}; use one of ${supported.join(', ')}`;
}

export function hasLabels(wanted: readonly string[] = []): (pull: PullRequest) => boolean {
  return ({ labels }) => wanted.every((label) => labels.includes(label));
}

export function checkAllowed(api: string | undefined, { sources }: Context): void {
  if (sources.scmProviders === false)
    throw new InputError(
      "SCM providers are turned off by Argo CD's applicationsetcontroller.enable.scm.providers",
    );
  const allowed = sources.allowedScmProviders ?? [];
  if (api && allowed.length > 0 && !allowed.includes(api)) {
    throw new InputError(`api ${api} is not among the allowed SCM providers: ${allowed.join(', ')}`);
  }
}

/** Compiles a filter's regular expression to a predicate. An absent pattern matches everything. */
export function matcherOf(pattern: string | undefined): (text: string) => boolean {
  const expression = compileRegexp(pattern ?? '');
  return (text) => expression.matcher(text).find();
}
