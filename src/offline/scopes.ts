import type { GroupKind, KubeObject } from '../model/object.ts';
import { fieldAt } from '../formats/fields.ts';

/** The cluster-scoped kinds of each built-in API group. Their other kinds are namespaced. */
const BUILT_IN: ReadonlyMap<string, string> = new Map([
  ['', 'ComponentStatus Namespace Node PersistentVolume'],
  [
    'admissionregistration.k8s.io',
    'MutatingAdmissionPolicy MutatingAdmissionPolicyBinding MutatingWebhookConfiguration ValidatingAdmissionPolicy ValidatingAdmissionPolicyBinding ValidatingWebhookConfiguration',
  ],
  ['apiextensions.k8s.io', 'CustomResourceDefinition'],
  ['apiregistration.k8s.io', 'APIService'],
  ['apps', ''],
  ['authentication.k8s.io', 'SelfSubjectReview TokenReview'],
  ['authorization.k8s.io', 'SelfSubjectAccessReview SelfSubjectRulesReview SubjectAccessReview'],
  ['autoscaling', ''],
  ['batch', ''],
  ['certificates.k8s.io', 'CertificateSigningRequest ClusterTrustBundle'],
  ['coordination.k8s.io', ''],
  ['discovery.k8s.io', ''],
  ['events.k8s.io', ''],
  ['flowcontrol.apiserver.k8s.io', 'FlowSchema PriorityLevelConfiguration'],
  ['networking.k8s.io', 'IPAddress IngressClass ServiceCIDR'],
  ['node.k8s.io', 'RuntimeClass'],
  ['policy', 'PodSecurityPolicy'],
  ['rbac.authorization.k8s.io', 'ClusterRole ClusterRoleBinding'],
  ['resource.k8s.io', 'DeviceClass DeviceTaintRule ResourceSlice'],
  ['scheduling.k8s.io', 'PriorityClass'],
  ['storage.k8s.io', 'CSIDriver CSINode StorageClass VolumeAttachment VolumeAttributesClass'],
]);

export function isBuiltInGroup(group: string): boolean {
  return BUILT_IN.has(group);
}

/** Undefined for a kind whose scope only the cluster knows. */
export type IsNamespaced = (kind: GroupKind) => boolean | undefined;

/** Replaces API discovery: knows the built-in kinds, and those that CRDs among `objects` define. */
export function knownScopes(objects: readonly KubeObject[]): IsNamespaced {
  const definitions = objects.filter(({ kind }) => kind === 'CustomResourceDefinition');
  return ({ group, kind }) => {
    const spec = definitions
      .map((definition) => definition['spec'])
      .findLast((item) => fieldAt(item, 'group') === group && fieldAt(item, 'names', 'kind') === kind);
    if (spec !== undefined) return fieldAt(spec, 'scope') !== 'Cluster';
    const clusterKinds = BUILT_IN.get(group);
    return clusterKinds === undefined ? undefined : !clusterKinds.split(' ').includes(kind);
  };
}
