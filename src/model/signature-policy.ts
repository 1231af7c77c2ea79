import { globProblem, matchGlob } from '../formats/glob.ts';
import { normalizeRepoUrl } from '../formats/repo-url.ts';
import { hideUrlCredentials, InputError } from '../messages/errors.ts';
import type { Project } from './project.ts';
import type { Source } from './source.ts';

/** The signatures that a source must have. */
export interface SignaturePolicy {
  readonly keyIds: readonly string[];
  /** If true, verify every commit back to the last seal commit, and not only the deployed one. */
  readonly wholeHistory?: boolean;
}

type GitPolicies = NonNullable<NonNullable<Project['spec']['sourceIntegrity']>['git']>['policies'];

/**
 * The policies that match a repository's URL exactly. If none does, those that match after normalizing, such
 * as dropping `.git`.
 */
function policiesFor(policies: GitPolicies = [], repoURL: string): NonNullable<GitPolicies> {
  const matching = (spell: (url: string) => string): NonNullable<GitPolicies> =>
    policies.filter(({ repos = [] }) => {
      const hits = repos.filter(({ url }) => matchGlob(spell(url.replace(/^!/, '')), spell(repoURL)));
      return hits.length > 0 && !hits.some(({ url }) => url.startsWith('!'));
    });
  const exact = matching((url) => url);
  return exact.length > 0 ? exact : matching((url) => normalizeRepoUrl(hideUrlCredentials(url)));
}

/**
 * The signatures that a project requires of a source, from `sourceIntegrity` or else `signatureKeys`. Throws
 * if the rules are invalid or ambiguous.
 */
export function signaturePolicyOf(
  { metadata, spec }: Project,
  { repoURL, chart }: Pick<Source, 'repoURL' | 'chart'>,
): SignaturePolicy | undefined {
  const isGit = !chart && !repoURL.startsWith('oci://');
  const git = spec.sourceIntegrity?.git;
  if (git === undefined) {
    if (!spec.signatureKeys?.length) return undefined;
    if (isGit) return { keyIds: spec.signatureKeys.map(({ keyID }) => keyID) };
    throw new InputError(`project ${metadata.name} has signatureKeys, and only Git sources can be verified`);
  }
  if (!isGit) return undefined;
  const refusal = (cause: string): InputError =>
    new InputError(`sourceIntegrity of project ${metadata.name}: ${cause}`);
  for (const { url } of (git.policies ?? []).flatMap(({ repos = [] }) => repos)) {
    const problem = globProblem(url.replace(/^!/, ''));
    if (problem !== undefined) throw refusal(`"${url}" is a bad pattern: ${problem}`);
  }
  const [policy, second] = policiesFor(git.policies, repoURL);
  if (second !== undefined) throw refusal(`more than one policy matches ${hideUrlCredentials(repoURL)}`);
  const { mode = 'none', keys = [] } = policy?.gpg ?? {};
  if (mode === 'none') return undefined;
  if (mode !== 'head' && mode !== 'strict') throw refusal(`gpg.mode "${mode}" is not none, head or strict`);
  return { keyIds: keys, wholeHistory: mode === 'strict' };
}
