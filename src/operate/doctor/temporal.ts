import { fieldAt } from '../../formats/fields.ts';
import { replicasOf } from '../../install/argocd-controllers.ts';
import { WORKER_NAME, workerRef } from '../../install/manifests.ts';
import { podTroubles } from '../../install/pod-troubles.ts';
import { TEMPORAL_NAME } from '../../install/temporal.ts';
import { readStaleness } from '../../state/heartbeats.ts';
import type { Installation } from '../installation.ts';
import { type Finding, finding } from './finding.ts';

const DEFAULT_CLASS = 'storageclass.kubernetes.io/is-default-class';

/** For a cluster with no workers and no known Temporal: whether `tiphys install` could bring one. */
export async function checkTemporalCanBeInstalled({ client }: Installation): Promise<Finding[]> {
  const classes = await client.list({ group: 'storage.k8s.io', kind: 'StorageClass' });
  const hasDefault = classes.some(({ metadata }) => metadata.annotations?.[DEFAULT_CLASS] === 'true');
  const needs = hasDefault ? '' : ', which needs --storage-class, as the cluster has no default one';
  const advice = `name yours with --temporal-address, or let "tiphys install --image" bring one${needs}`;
  return [finding(hasDefault ? 'warn' : 'fail', 'Temporal', `none is known: ${advice}`)];
}

/** Temporal and the workers, as their pods and heartbeats show them. Undefined if no workers are installed. */
export async function checkTemporalInCluster({
  client,
  namespace,
}: Installation): Promise<Finding[] | undefined> {
  const workers = await client.get(workerRef(namespace));
  if (workers === undefined) return undefined;
  if (replicasOf(workers) === 0) return [finding('warn', 'workers', 'scaled to 0')];
  const failure = async (subject: string, name: string, state: string): Promise<Finding> => {
    const [trouble] = await podTroubles(client, namespace, name);
    const advice = `see "kubectl -n ${namespace} describe pod,pvc -l app.kubernetes.io/name=${name}"`;
    return finding('fail', subject, `${trouble?.text ?? state}: ${advice}`);
  };
  const findings: Finding[] = [];
  const bundled = await client.get({ ...workerRef(namespace), name: TEMPORAL_NAME });
  if (fieldAt(bundled, 'status', 'readyReplicas'))
    findings.push(finding('ok', 'Temporal', `deployment/${TEMPORAL_NAME} is ready`));
  else if (bundled)
    findings.push(await failure('Temporal', TEMPORAL_NAME, `deployment/${TEMPORAL_NAME} is not ready`));
  const staleness = await readStaleness(client, namespace);
  findings.push(
    staleness
      ? await failure('workers', WORKER_NAME, staleness.replace(/\.$/, ''))
      : finding('ok', 'workers', 'at work'),
  );
  return findings;
}
