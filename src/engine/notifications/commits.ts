import { messageOf } from '../../messages/errors.ts';
import type { Application } from '../../model/application.ts';
import { sourcesOf } from '../../model/target.ts';
import { readTime } from '../../template/expr/builtins.ts';
import type { Value } from '../../template/go/values.ts';
import { type Dependencies, standaloneContext } from '../context.ts';
import { permittedAccess } from '../source/revision.ts';
import { isApp, type Subject } from '../events/rules/outbox.ts';
import type { Stage } from './scene.ts';

const MOST_COMMITS = 200;
const TIMEOUT_MS = 15_000;

class CommitWanted extends Error {}

/** If the commit cannot be read, its fields are empty: a message without an author is better than no message. */
async function readCommit(dependencies: Dependencies, subject: Subject, commit: string): Promise<Value> {
  const sources = isApp(subject) ? sourcesOf(subject.spec).filter(({ chart }) => !chart) : [];
  const context = standaloneContext(dependencies, AbortSignal.timeout(TIMEOUT_MS));
  const { renderer, logger, scope } = context;
  let found = {
    message: '',
    author: '',
    email: '',
    date: '0001-01-01T00:00:00Z',
    tags: [] as readonly string[],
  };
  for (const source of sources) {
    try {
      const { access } = await permittedAccess(context, subject as Application, [source]);
      found = await renderer.summarizeCommit({
        repoURL: source.repoURL,
        access,
        commit,
        signal: scope.signal,
      });
      break;
    } catch (error) {
      logger.warn(
        { app: subject.metadata.name, error: messageOf(error) },
        'cannot read a commit for a notification',
      );
    }
  }
  const author = found.author && `${found.author} <${found.email}>`;
  return new Map<string, Value>(
    Object.entries({
      Message: found.message,
      Author: author,
      Date: readTime(found.date),
      Tags: [...found.tags],
    }),
  );
}

/** Templates are synchronous, so `work` is aborted when it asks for an unread commit, and runs again once that is read. */
export async function withCommits<Result>(
  dependencies: Dependencies,
  subject: Subject,
  work: (commitOf: Stage['commitOf']) => Result,
): Promise<Result> {
  const commits = new Map<string, Value>();
  const commitOf = (revision: string): Value => {
    if (!commits.has(revision) && commits.size < MOST_COMMITS) throw new CommitWanted(revision);
    return commits.get(revision);
  };
  for (;;) {
    try {
      return work(commitOf);
    } catch (error) {
      if (!(error instanceof CommitWanted)) throw error;
      commits.set(error.message, await readCommit(dependencies, subject, error.message));
    }
  }
}
