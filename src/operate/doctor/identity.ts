import { containerOf, listWorkloads } from '../../argocd/workloads.ts';
import { isDeepStrictEqual } from 'node:util';
import {
  AZURE_CLIENT_ID,
  cloudIdentityOf,
  cloudKeysOf,
  findController,
  identityOf,
  readAccount,
} from '../../install/identity.ts';
import { workerRef } from '../../install/manifests.ts';
import type { KubeObject } from '../../model/object.ts';
import type { Installation } from '../installation.ts';
import { type Finding, finding } from './finding.ts';

export const CLOUD_IDENTITY = 'cloud identity';

/** Checks that the workers have, or will get, the identity that the cloud trusts. Only the take-over's trial can log in. */
export async function checkIdentity({ client, namespace }: Installation): Promise<Finding[]> {
  const marksOf = async (workload: KubeObject | undefined): Promise<Record<string, unknown>> =>
    cloudKeysOf(
      workload &&
        (await readAccount(client, namespace, identityOf(workload).serviceAccount))?.metadata.annotations,
    );
  const [workers, controller] = [
    await client.get(workerRef(namespace)),
    await findController(client, namespace),
  ];
  const trusted = controller && (await cloudIdentityOf(client, controller));
  const [own, theirs] = [await marksOf(workers), await marksOf(controller)];
  const findings: Finding[] = [];
  const say = (status: Finding['status'], message: string): void =>
    void findings.push(finding(status, CLOUD_IDENTITY, message));
  const running = workers && identityOf(workers);
  if (trusted && (running ?? trusted).serviceAccount === trusted.serviceAccount)
    say(
      'ok',
      `workers ${running ? 'run' : 'will run'} as Argo CD's service account ${trusted.serviceAccount}`,
    );
  else if (trusted && Object.keys(own).length === 0)
    say(
      Object.keys(theirs).length > 0 ? 'fail' : 'warn',
      `the cloud knows Argo CD as ${trusted.serviceAccount}, and workers run as ${running?.serviceAccount}: ` +
        `run "tiphys install" with --image and --service-account ${trusted.serviceAccount}`,
    );
  if (running && AZURE_CLIENT_ID in own && Object.keys(running.podLabels).length === 0)
    say('fail', 'the pods lack the label azure.workload.identity/use: run "tiphys install" with --image');
  const repoServer = (await listWorkloads(client, namespace)).find((each) =>
    containerOf(each, 'repo-server'),
  );
  const forRepositories = await marksOf(repoServer);
  if (Object.keys(forRepositories).length > 0 && !isDeepStrictEqual(forRepositories, workers ? own : theirs))
    say(
      'warn',
      "the repo server has a cloud identity of its own, which workers do not get: grant its rights to the workers' identity",
    );
  return findings;
}
