import { hideUrlCredentials, InputError } from '../../messages/errors.ts';
import { forLackOf } from '../../messages/needs.ts';
import type { Job } from '../job.ts';

/** Throws unless the project allows a repository that a source refers to, with or without the `oci://` prefix. */
export function requirePermitted({ caller }: Job, given: string): void {
  const url = hideUrlCredentials(given);
  const spellings = [url, url.replace(/^oci:\/\//, '')];
  if (caller.permitsRepository !== undefined && !spellings.some(caller.permitsRepository))
    throw new InputError(`repository ${url} is not permitted in project '${caller.access.project}'`);
}

export function requireOnline({ options }: Job, url: string): void {
  if (options.offline)
    throw forLackOf('network', new InputError(`${url} needs the network, which --offline forbids`));
}
