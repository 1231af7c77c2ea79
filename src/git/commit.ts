import type { Repository } from '../workspace/access/credentials.ts';
import type { Job } from '../workspace/job.ts';
import type { CommitDetails } from './types.ts';
import { requireCommit } from './checkout.ts';
import { inMirror, openMirror, readFetching } from './mirror.ts';

export async function summarizeCommit(
  job: Job,
  repository: Repository,
  commit: string,
): Promise<CommitDetails> {
  requireCommit(commit);
  const mirror = await openMirror(job, repository);
  return readFetching(job, mirror, commit, async () => {
    const { ok, stdout } = await inMirror(job, mirror, [
      'log',
      '--no-walk',
      '--format=%an%n%ae%n%aI%n%D%n%s%n%B',
      `${commit}^{commit}`,
    ]);
    const [author = '', email = '', date = '', refs = '', subject = '', ...body] = stdout
      .toString()
      .split('\n');
    const tags = Array.from(refs.matchAll(/tag: ([^,]+)/g), ([, tag = '']) => tag);
    return ok ? { author, email, date, tags, subject, message: body.join('\n').trim() } : undefined;
  });
}
