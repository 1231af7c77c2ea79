import { InputError } from '../messages/errors.ts';
import { openRepository, type Repository } from '../workspace/access/credentials.ts';
import { requirePermitted } from '../workspace/access/permissions.ts';
import type { Job } from '../workspace/job.ts';
import { hostOf, transportOf } from './url.ts';

/**
 * Opens the repository of a submodule or a Kustomize remote base. If no Secret matches it and it is on the same host as
 * its parent, it uses the parent's credentials.
 */
export function openReferencedRepository(job: Job, url: string, parent: Repository): Repository {
  const own = openRepository(url, job.caller.access);
  const transport = transportOf(own.url);
  if (transport === 'file' && !/^(?:file:|\/)/.test(parent.url))
    throw new InputError(`${own.url}: a remote repository may not refer to one on this machine`);
  requirePermitted(job, own.url);
  const inherits = !own.credentials.configured && hostOf(own.url) === hostOf(parent.url);
  return inherits ? { url: own.url, credentials: parent.credentials } : own;
}
