import { listAt, textAt } from '../../../formats/fields.ts';
import { Annotation } from '../../../model/names.ts';
import {
  type GroupKind,
  keyText,
  type KubeObject,
  splitApiVersion,
  versionedKeyOf,
} from '../../../model/object.ts';
import type { NodeRef } from './node.ts';

const TRACKING_ANNOTATIONS = new Set<string>([Annotation.trackingId, Annotation.installationId]);

/** An owner reference. It has no namespace: the owner is in the dependent's namespace, or is cluster-scoped. */
export type OwnerRef = Omit<NodeRef, 'namespace'>;

/** The metadata that is needed to find an object's parents. */
export interface ObjectSummary extends NodeRef {
  readonly resourceVersion: string | undefined;
  readonly owners: readonly OwnerRef[];
  /** For an object without owners: its labels and tracking annotations, which may name an app. */
  readonly marks?: KubeObject;
}

export interface Parent extends NodeRef {
  /** For a StatefulSet: the name prefixes of its volume claims. */
  readonly claimPrefixes?: readonly string[];
}

/** Owners for which Kubernetes and OLM set no owner reference. */
function impliedOwners({ group, kind }: GroupKind, { metadata }: KubeObject): OwnerRef[] {
  const { name, annotations = {}, ownerReferences = [] } = metadata;
  const account = annotations['kubernetes.io/service-account.name'];
  const accountUid = annotations['kubernetes.io/service-account.uid'];
  const operatorGroup = annotations['olm.operatorGroup'];
  if (group === '' && kind === 'Endpoints' && ownerReferences.length === 0)
    return [{ group, version: 'v1', kind: 'Service', name }];
  if (group === '' && kind === 'Secret' && account && accountUid)
    return [{ group, version: 'v1', kind: 'ServiceAccount', name: account, uid: accountUid }];
  if (group === 'operators.coreos.com' && kind === 'ClusterServiceVersion' && operatorGroup)
    return [{ group, version: 'v1', kind: 'OperatorGroup', name: operatorGroup }];
  return [];
}

function marksOf({ apiVersion, kind, metadata }: KubeObject): KubeObject {
  const { name, namespace, labels, annotations = {} } = metadata;
  const kept = Object.entries(annotations).filter(([key]) => TRACKING_ANNOTATIONS.has(key));
  return { apiVersion, kind, metadata: { name, namespace, labels, annotations: Object.fromEntries(kept) } };
}

export function summaryOf(object: KubeObject): ObjectSummary {
  const key = versionedKeyOf(object);
  const { uid, resourceVersion, ownerReferences = [] } = object.metadata;
  const declared = ownerReferences.map((owner) => ({
    ...splitApiVersion(owner.apiVersion),
    kind: owner.kind,
    name: owner.name,
    uid: owner.uid,
  }));
  const owners = [...declared, ...impliedOwners(key, object)];
  return { ...key, uid, resourceVersion, owners, marks: owners.length === 0 ? marksOf(object) : undefined };
}

export function claimPrefixesOf(object: KubeObject): string[] | undefined {
  if (object.apiVersion !== 'apps/v1' || object.kind !== 'StatefulSet') return undefined;
  return listAt(object, 'spec', 'volumeClaimTemplates').map(
    (template) => `${textAt(template, 'metadata', 'name')}-${object.metadata.name}-`,
  );
}

/** Indexes these parents, and returns a function that finds an object's parents among them in constant time. */
export function parentFinder(parents: readonly Parent[]): (child: ObjectSummary) => NodeRef[] {
  const index = new Map<string | undefined, NodeRef>();
  for (const { group, version, kind, namespace, name, uid, claimPrefixes = [] } of parents) {
    const ref = { group, version, kind, namespace, name, uid };
    const claims = claimPrefixes.map((prefix) => `claim ${namespace}/${prefix}`);
    for (const id of [uid, keyText(ref), ...claims]) index.set(id, ref);
  }
  return ({ group, kind, namespace, name, owners }) => {
    const ids = owners.map((owner) => owner.uid || keyText({ ...owner, namespace }));
    if (group === '' && kind === 'PersistentVolumeClaim' && /-\d+$/.test(name))
      ids.push(`claim ${namespace}/${name.replace(/\d+$/, '')}`);
    const found = new Set(ids.flatMap((id) => index.get(id) ?? []));
    // Kubernetes allows no owner in another namespace, so such a reference must not put an object in a tree.
    return [...found].filter((parent) => parent.namespace === '' || parent.namespace === namespace);
  };
}
