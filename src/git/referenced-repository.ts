import { InputError } from '../messages/errors.ts';
import { openRepository, type Repository } from '../workspace/access/credentials.ts';
import { requirePermitted } from '../workspace/access/permissions.ts';
import type { Job } from '../workspace/job.ts';
import { hostOf, transportOf } from './url.ts';

/** A submodule's or a remote base's repository. With no Secret of its own, it has its parent's on the same host. */
export function openReferencedRepository(job: Job, url: string, parent: Repository): Repository {
  const own = openRepository(url, job.caller.access);
  const transport = transportOf(own.url);
  if (transport === 'file' && !/^(?:file:|\/)/.test(parent.url))
    throw new InputError(`${own.url}: a remote repository may not refer to one on this machine`);
  requirePermitted(job, own.url);
  const inherits = !own.credentials.configured && hostOf(own.url) === hostOf(parent.url);
  return inherits ? { url: own.url, credentials: parent.credentials } : own;
}
