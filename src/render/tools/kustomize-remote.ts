import { pathToFileURL } from 'node:url';
import { InputError } from '../../messages/errors.ts';
import type { Repository } from '../../workspace/access/credentials.ts';
import { openReferencedRepository } from '../../git/referenced-repository.ts';
import { checkOut } from '../../git/checkout.ts';
import { resolveCommit } from '../../git/resolve.ts';
import { workingTreeOf } from '../locations.ts';
import type { RenderJob } from '../job.ts';
import type { Reference } from './kustomization.ts';

export interface RemoteBase {
  readonly url: string;
  readonly path: string;
  readonly ref: string;
}

const FILE_URL = /^https?:\/\/(?![^?]*\.git\/)[^?]*\.(?:ya?ml|json)(?:\?|$)/i;
const MAY_BE_FILE_URL = /^https?:\/\/(?!.*(?:\/\/|\.git\b|\/_git\/|[?&](?:ref|version)=))/i;

/**
 * Downloads a URL that names a file. Undefined if it names a Git repository. An ambiguous URL is tried as a file first.
 */
export async function downloadIfFile(
  job: RenderJob,
  { path, role }: Pick<Reference, 'path' | 'role'>,
  shown: string,
): Promise<Buffer | undefined> {
  const surely = role === 'file' || FILE_URL.test(path);
  if (!surely && !MAY_BE_FILE_URL.test(path)) return undefined;
  const download = (await import('../remote/file.ts')).downloadFile(job, path);
  if (!surely) {
    const body = await download.catch(() => undefined);
    return /^(?:apiVersion:|\s*\{)/m.test(String(body)) && !/^\s*</.test(String(body)) ? body : undefined;
  }
  const body = await download;
  if (body === undefined) throw new InputError(`${shown} does not exist`);
  return body;
}

/** Splits a remote base as Kustomize does: at `_git/NAME`, `//`, `.git`, or after `OWNER/NAME`. */
export function parseRemoteBase(text: string): RemoteBase {
  const [address = '', query = ''] = text.replace(/^git::/i, '').split('?', 2);
  const parameters = new URLSearchParams(query);
  const full = address.replace(/^github\.com[:/]/i, 'https://github.com/');
  const [, host = '', rest = ''] = /^(file:\/\/\/?|\w+:\/\/[^/]*\/|[^/:]*[:/])(.*)$/s.exec(full) ?? [];
  const cuts = [/^(.*?_git\/[^/]+)(.*)$/s, /^(.*?)\/\/(.*)$/s, /^(.*?\.git)(\/.*|)$/s];
  const fallback = host.startsWith('file:') ? /^(.*)()$/s : /^([^/]*\/?[^/]*)(.*)$/s;
  const [, name = '', path = ''] = [...cuts, fallback].map((cut) => cut.exec(rest)).find(Boolean) ?? [];
  return {
    url: host.replace(/^([^/:]*@[^/:]*)\/$/, '$1:') + name,
    path: path.replace(/^\/+/, ''),
    ref: parameters.get('ref') ?? parameters.get('version') ?? '',
  };
}

/** Fetches a remote base through our cache, so that Kustomize itself needs neither the network nor credentials. */
export async function openRemoteBase(
  job: RenderJob,
  { url, ref }: RemoteBase,
  parent: Repository,
): Promise<{ repository: Repository; root: string }> {
  job.varies ||= !/^[0-9a-f]{40}$/.test(ref);
  const repository = openReferencedRepository(job, url, parent);
  const open = async (from: Repository): Promise<{ repository: Repository; root: string }> => ({
    repository,
    root: await checkOut(job, from, await resolveCommit(job, from, ref)),
  });
  const workingTree = workingTreeOf(job, url);
  if (workingTree === undefined) return open(repository);
  if (ref === '' || ref === 'HEAD') return { repository, root: workingTree };
  // A base with a `ref` is not the working tree, but the local repository's history may have that commit.
  return open({ ...repository, url: pathToFileURL(workingTree).href }).catch((error: unknown) => {
    if (error instanceof InputError) return open(repository);
    throw error;
  });
}
