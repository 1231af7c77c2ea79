import { timestamp } from '../../formats/duration.ts';
import { fieldAt } from '../../formats/fields.ts';
import { InputError } from '../../messages/errors.ts';
import type { Application } from '../../model/application.ts';
import { describeKey, type KubeObject, type ResourceKey } from '../../model/object.ts';
import { withDestination } from '../destination.ts';
import { BY_CLI, type Installation } from '../installation.ts';

/** The annotation that `kubectl rollout restart` and Argo CD's restart action write. */
const RESTARTED_AT = 'kubectl.kubernetes.io/restartedAt';

export function isRestartable({ group, kind }: ResourceKey): boolean {
  return group === 'apps' && ['Deployment', 'StatefulSet', 'DaemonSet'].includes(kind);
}

/** Triggers a rolling restart of a workload. Returns the object as it was before the patch. */
export function restartWorkload(
  installation: Installation,
  app: Application,
  key: ResourceKey,
  dryRun = false,
): Promise<KubeObject> {
  return withDestination(installation, app, async (client) => {
    const live = await client.get(key);
    if (live === undefined) throw new InputError(`${describeKey(key)} is not in the cluster`);
    if (fieldAt(live, 'spec', 'paused') === true)
      throw new InputError(`${describeKey(key)} is paused, so a restart would replace no pod`);
    const template = { metadata: { annotations: { [RESTARTED_AT]: timestamp(Date.now()) } } };
    const patch = { metadata: { uid: live.metadata.uid }, spec: { template } };
    await client.patch(key, 'merge', patch, { ...BY_CLI, dryRun });
    return live;
  });
}
