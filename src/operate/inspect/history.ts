import { hideUrlCredentials } from '../../messages/errors.ts';
import { shortRevisions } from '../../messages/phrases.ts';
import type { Application } from '../../model/application.ts';
import type { Source } from '../../model/source.ts';
import { revisionsOf, sourcesOf } from '../../model/target.ts';
import { lastHealthyEntry } from '../../engine/refresh/rules/rollback.ts';
import { recordOf } from '../../state/app-record.ts';
import { initiatorOf } from './describe.ts';

/** A source at a revision, without its values and credentials. */
export interface SourceView {
  readonly repository: string;
  readonly path: string;
  readonly target: string;
  readonly revision: string;
  readonly commitUrl: string | undefined;
}

export interface Deployment {
  readonly id: number;
  readonly by: string;
  readonly startedAt: string | undefined;
  readonly deployedAt: string;
  readonly sources: readonly SourceView[];
  readonly isLatest: boolean;
  readonly isLastHealthy: boolean;
}

/** A link to the commit, for hosts whose name shows that they run GitHub, GitLab or Bitbucket Cloud. */
function commitUrlOf(repository: string, revision: string): string | undefined {
  const [, host = '', path] =
    /^(?:https:\/\/|ssh:\/\/\w+@|\w+@)([\w.-]+)[:/]([\w./-]+?)(?:\.git)?\/?$/.exec(repository) ?? [];
  const page = /^(?:github|gitlab)\./.test(host)
    ? 'commit'
    : host === 'bitbucket.org'
      ? 'commits'
      : undefined;
  return page && /^[0-9a-f]{40,64}$/.test(revision)
    ? `https://${host}/${path}/${page}/${revision}`
    : undefined;
}

export function sourceViews(sources: readonly Source[], revisions: readonly string[]): SourceView[] {
  return sources.map(({ repoURL, chart, path, targetRevision }, index) => {
    const [repository, revision] = [hideUrlCredentials(repoURL), revisions[index] ?? ''];
    return {
      repository,
      path: chart ?? path ?? '',
      target: targetRevision || 'HEAD',
      revision: shortRevisions([revision]),
      commitUrl: commitUrlOf(repository, revision),
    };
  });
}

/** The app's history, oldest first. */
export function deploymentsOf(app: Application): Deployment[] {
  const history = app.status?.history ?? [];
  const lastHealthy = lastHealthyEntry(app, recordOf(app));
  return history.map((entry) => ({
    id: entry.id,
    by: initiatorOf(entry),
    startedAt: entry.deployStartedAt,
    deployedAt: entry.deployedAt,
    sources: sourceViews(sourcesOf(entry), revisionsOf(entry)),
    isLatest: entry === history.at(-1),
    isLastHealthy: entry === lastHealthy,
  }));
}
