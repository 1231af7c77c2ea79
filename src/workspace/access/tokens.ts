import { digestOf } from '../../formats/digest.ts';
import type { Token } from '../../http/cloud/oauth.ts';
import type { Job } from '../job.ts';

/** A short-lived token, cached under `identity` until `renewEarlyMs` before it expires. Concurrent callers share one request. */
export async function cachedToken(
  job: Job,
  identity: unknown,
  renewEarlyMs: number,
  issue: (job: Job) => Promise<Token>,
): Promise<string> {
  const key = digestOf(identity);
  const { tokens } = job.workspace;
  const cached = tokens.get(key);
  if (cached !== undefined && cached.expiresAt > Date.now() + renewEarlyMs) return cached.token;
  return job.share(['token', key], {}, async (shared) => {
    const issued = await issue(shared);
    for (const [each, { expiresAt }] of tokens) if (expiresAt < Date.now()) tokens.delete(each);
    tokens.set(key, issued);
    return issued.token;
  });
}
