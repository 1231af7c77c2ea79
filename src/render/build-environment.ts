import { hideUrlCredentials, InputError } from '../messages/errors.ts';
import type { Source } from '../model/source.ts';
import type { RenderRequest } from './types.ts';

export type BuildEnvironment = Readonly<Record<string, string>>;

export function buildEnvironment({ app }: RenderRequest, source: Source, revision: string): BuildEnvironment {
  return {
    ARGOCD_APP_NAME: app.instance,
    ARGOCD_APP_NAMESPACE: app.destinationNamespace,
    ARGOCD_APP_PROJECT_NAME: app.project,
    ARGOCD_APP_REVISION: revision,
    ARGOCD_APP_REVISION_SHORT: revision.slice(0, 7),
    ARGOCD_APP_REVISION_SHORT_8: revision.slice(0, 8),
    ARGOCD_APP_SOURCE_REPO_URL: hideUrlCredentials(source.repoURL),
    ARGOCD_APP_SOURCE_PATH: source.path ?? '',
    ARGOCD_APP_SOURCE_TARGET_REVISION: source.targetRevision ?? '',
  };
}

/** Expands `$NAME` and `${NAME}` as Go does: an unknown name becomes empty, and `$$` becomes a dollar sign. */
export function substitute(text: string, env: BuildEnvironment): string {
  const lastBrace = text.lastIndexOf('}');
  const expand = (part: string, pattern: RegExp): string =>
    part.replaceAll(pattern, (match) => {
      const name = match.startsWith('${') ? match.slice(2, -1) : match.slice(1);
      if (name === '$') return '$';
      return Object.hasOwn(env, name) ? (env[name] ?? '') : '';
    });
  // After the last `}`, no `${` can be closed. Searching for the end of each would take quadratic time, so split there.
  return (
    expand(text.slice(0, lastBrace + 1), /\$(?:\{[^}]*\}|[*#$@!?\d-]|\w+)/g) +
    expand(text.slice(lastBrace + 1), /\$(?:[{*#$@!?\d-]|\w+)/g)
  );
}

/** Turns `v1.31.2-eks-1` into `1.31.2`. A chart's `kubeVersion` range would treat the suffix as a pre-release. */
export function plainKubeVersion(version: string | undefined): string {
  if (!version) return '';
  const numbers = /^\s*v?(\d+(?:\.\d+)+)/.exec(version)?.[1];
  if (numbers === undefined) throw new InputError(`kubeVersion "${version}" is not a version such as 1.31.0`);
  return numbers;
}
