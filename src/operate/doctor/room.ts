import { fieldAt } from '../../formats/fields.ts';
import { milliValue } from '../../formats/quantity.ts';
import { WORKER_NAME, workerRef } from '../../install/manifests.ts';
import { podSpec } from '../../install/pod.ts';
import { WORKER_REQUESTS } from '../../install/worker-deployment.ts';
import { messageOf } from '../../messages/errors.ts';
import type { Installation } from '../installation.ts';
import { type Finding, finding } from './finding.ts';

export const ROOM = 'disk and memory';

const DISK = WORKER_REQUESTS['ephemeral-storage'];
const REQUESTS = `a worker requests ${WORKER_REQUESTS.memory} of memory and ${DISK} of disk`;
/** The API server's refusals by a ResourceQuota or a LimitRange. Others, such as a missing right, prove nothing. */
const NO_ROOM =
  /(?:exceeded|failed) quota|(?:maximum|minimum) \S+ usage per|less than or equal to \S+ limit|request ratio/;

/** A dry run lets the API server apply the namespace's quotas and limits itself. */
async function checkQuotas({ client, namespace }: Installation): Promise<Finding[]> {
  const container = { name: 'worker', image: 'tiphys', resources: { requests: WORKER_REQUESTS } };
  const spec = podSpec({ name: WORKER_NAME, serviceAccount: 'default', pullSecrets: [], container });
  try {
    await client.create(
      { apiVersion: 'v1', kind: 'Pod', metadata: { namespace, name: WORKER_NAME }, spec },
      { dryRun: true },
    );
    return [];
  } catch (error) {
    const advice = `change the ResourceQuota or LimitRange of namespace ${namespace}`;
    return NO_ROOM.test(messageOf(error))
      ? [finding('fail', ROOM, `${REQUESTS}: ${advice} (${messageOf(error)})`)]
      : [];
  }
}

async function checkNodes({ client }: Installation): Promise<Finding[]> {
  const disks = (await client.list({ group: '', kind: 'Node' })).flatMap(
    (node) => fieldAt(node, 'status', 'allocatable', 'ephemeral-storage') ?? [],
  );
  return disks.length > 0 && disks.every((disk) => milliValue(disk) < milliValue(DISK))
    ? [
        finding(
          'fail',
          ROOM,
          `${REQUESTS}, and no node has that much ephemeral storage: add one with a larger disk`,
        ),
      ]
    : [];
}

/** Whether a first worker would fit. Once workers are installed, their pods tell. */
export async function checkRoom(installation: Installation): Promise<Finding[]> {
  if (await installation.client.get(workerRef(installation.namespace))) return [];
  return [...(await checkQuotas(installation)), ...(await checkNodes(installation))];
}
