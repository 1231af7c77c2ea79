import { fieldAt, listAt, textAt } from '../../../formats/fields.ts';
import { ARGO_GROUP } from '../../../model/names.ts';
import { type GroupKind, keyOf, type KubeObject } from '../../../model/object.ts';

export const CLAIM: GroupKind = { group: '', kind: 'PersistentVolumeClaim' };

export function isNamespace({ group, kind }: GroupKind): boolean {
  return group === '' && kind === 'Namespace';
}

export function isClaim({ group, kind }: GroupKind): boolean {
  return group === CLAIM.group && kind === CLAIM.kind;
}

export function isVolume({ group, kind }: GroupKind): boolean {
  return group === '' && (kind === CLAIM.kind || kind === 'PersistentVolume');
}

/** Whether the kind is Application or ApplicationSet. Deleting one can delete the resources of other apps. */
export function deploysResources({ group, kind }: GroupKind): boolean {
  return group === ARGO_GROUP && (kind === 'Application' || kind === 'ApplicationSet');
}

/** Whether the kind runs once when it is created, such as a Job, a Pod, a Workflow or Tekton's PipelineRun. */
export function isRun({ kind }: Pick<KubeObject, 'kind'>): boolean {
  return /^(?:Pod|Workflow|\w*Job|\w+Run)$/.test(kind) && kind !== 'CronJob';
}

/** Whether the object is a StatefulSet whose volume claims are deleted with it. */
export function deletesItsClaims(live: KubeObject): boolean {
  return (
    textAt(live, 'spec', 'persistentVolumeClaimRetentionPolicy', 'whenDeleted') === 'Delete' &&
    listAt(live, 'spec', 'volumeClaimTemplates').length > 0
  );
}

/**
 * Whether an object has running pods or should have them. Custom kinds are recognised by replicas or a pod template.
 */
export function isRunningWorkload(live: KubeObject): boolean {
  const { group, kind } = keyOf(live);
  if (group === '' && kind === 'Pod')
    return !['Succeeded', 'Failed'].includes(textAt(live, 'status', 'phase'));
  if (group === 'batch')
    return kind === 'Job' ? Boolean(fieldAt(live, 'status', 'active')) : !fieldAt(live, 'spec', 'suspend');
  const replicas = fieldAt(live, 'spec', 'replicas');
  return replicas === undefined
    ? listAt(live, 'spec', 'template', 'spec', 'containers').length > 0
    : replicas !== 0;
}
