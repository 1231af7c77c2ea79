import { basicAuthorization, openRepository } from '../../workspace/access/credentials.ts';
import type { RenderJob } from '../job.ts';
import { requireSuccess, send } from '../../workspace/access/send.ts';

/** Downloads a values file or a manifest. It has no revision, so it is never cached. Undefined on a 404. */
export function downloadFile(job: RenderJob, address: string): Promise<Buffer | undefined> {
  job.varies = true;
  // Only a login in the URL itself is used. A repository Secret is not meant for every file on its server.
  const { url, credentials } = openRepository(address, { ...job.caller.access, secrets: [] });
  return job.share(['file', address, job.caller.access.certificates], { fresh: true }, async (shared) => {
    const answer = await send(shared, url, { authorization: basicAuthorization(credentials) });
    return answer.status === 404 ? undefined : requireSuccess(answer, 'remote file').body;
  });
}
