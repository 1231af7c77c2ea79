import { findRedis } from '../../argocd/server/find-redis.ts';
import { containerOf, listWorkloads, type Part, workloadName } from '../../argocd/workloads.ts';
import { fieldAt } from '../../formats/fields.ts';
import { assertNotOwned, runningControllers } from '../../install/argocd-controllers.ts';
import { WORKER_NAME } from '../../install/manifests.ts';
import { redisAccess } from '../../install/redis-access.ts';
import { isArgoCdController } from '../../model/argocd-controllers.ts';
import { IN_CLUSTER } from '../../model/names.ts';
import { keyOf, keyText, type KubeObject, versionedKeyOf } from '../../model/object.ts';
import { listApps, shownName } from '../apps.ts';
import { isHome } from '../destination.ts';
import type { Installation } from '../installation.ts';
import { attempt, type Finding, finding } from './finding.ts';

export const ARGO_CD = 'Argo CD';
const SERVER = 'argocd-server';

function runningPart(workloads: readonly KubeObject[], part: Part): KubeObject | undefined {
  return workloads.find(
    (workload) => containerOf(workload, part) && fieldAt(workload, 'spec', 'replicas') !== 0,
  );
}

function checkControllers(running: readonly KubeObject[]): Finding[] {
  if (running.length === 0) return [];
  assertNotOwned(running);
  const names = running.map(workloadName).join(', ');
  return [
    finding(
      'warn',
      ARGO_CD,
      `workers wait while its controllers run (${names}): see "tiphys install --take-over"`,
    ),
  ];
}

async function checkSelfManagement(
  installation: Installation,
  workloads: readonly KubeObject[],
): Promise<Finding[]> {
  const controllers = new Set(workloads.filter(isArgoCdController).map((each) => keyText(keyOf(each))));
  if (controllers.size === 0) return [];
  return (await listApps(installation))
    .filter(({ status }) => status?.resources?.some((resource) => controllers.has(keyText(resource))))
    .map((app) => {
      const [name, { destination }] = [shownName(installation, app), app.spec];
      return isHome(destination)
        ? finding(
            'ok',
            ARGO_CD,
            `${name} deploys its controllers: a worker leaves their replicas as they are`,
          )
        : finding(
            'warn',
            ARGO_CD,
            `if the destination of ${name} is this cluster, it would start the controllers again: set their replicas to 0 in Git`,
          );
    });
}

async function checkServer(
  { client, namespace }: Installation,
  workloads: readonly KubeObject[],
): Promise<Finding[]> {
  const server = runningPart(workloads, 'server');
  // Look for Redis as a worker inside the cluster would.
  const redis =
    server && (await findRedis(client, { namespace }, { KUBERNETES_SERVICE_HOST: IN_CLUSTER.name }));
  if (server === undefined || redis === undefined) return [];
  const { host, port } = redis.sentinels[0] ?? redis.address;
  const hasWorkers = workloads.some(({ metadata }) => metadata.name === WORKER_NAME);
  const advice = hasWorkers ? '' : '; workers outside the cluster need --argocd-redis';
  const findings = [
    finding('ok', SERVER, `${workloadName(server)} stays, with its Redis at ${host}:${port}${advice}`),
  ];
  const warn = (message: string): void => void findings.push(finding('warn', SERVER, message));
  if (!runningPart(workloads, 'repo-server'))
    warn('no repo server runs here, and it needs one for manifests, syncs and rollbacks');
  for (const policy of hasWorkers ? await redisAccess(client, namespace) : []) {
    const theirs = policy.metadata.ownerReferences?.[0]?.name;
    if (!(await client.get(versionedKeyOf(policy))))
      warn(`NetworkPolicy ${theirs} keeps workers out of Redis: run "tiphys install" again`);
  }
  return findings;
}

export async function hasArgoCdServer({ client, namespace }: Installation): Promise<boolean> {
  return runningPart(await listWorkloads(client, namespace), 'server') !== undefined;
}

/** Checks Argo CD's workloads. Its controllers must be stopped before workers start, and the rest may stay. */
export async function checkArgoCd(installation: Installation): Promise<Finding[]> {
  const { client, namespace } = installation;
  const workloads = await listWorkloads(client, namespace);
  const running = await runningControllers(client, namespace);
  const checks = await Promise.all([
    attempt(ARGO_CD, () => checkControllers(running)),
    attempt(ARGO_CD, () => checkSelfManagement(installation, workloads), 'warn'),
    attempt(SERVER, () => checkServer(installation, workloads), 'warn'),
  ]);
  return checks.flat();
}
