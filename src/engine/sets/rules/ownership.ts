import type { ApplicationSet, ApplicationSetSpec } from '../../../model/applicationset.ts';
import { ARGO_API_VERSION, ARGO_GROUP } from '../../../model/names.ts';
import { splitApiVersion, type ObjectMeta } from '../../../model/object.ts';

type OwnerReference = NonNullable<ObjectMeta['ownerReferences']>[number];
interface HasMetadata {
  readonly metadata: ObjectMeta;
}

export type SyncPolicy = NonNullable<NonNullable<ApplicationSetSpec['syncPolicy']>['applicationsSync']>;

/** Worker settings that apply to all sets. */
export interface OperatorPolicy {
  /** Applies to every set, unless `policyOverride` lets a set choose its own. */
  readonly policy?: SyncPolicy;
  readonly policyOverride?: boolean;
  readonly preservedAnnotations?: readonly string[];
  readonly preservedLabels?: readonly string[];
}

export function permissionsOf(
  set: ApplicationSet,
  operator: OperatorPolicy,
): { readonly update: boolean; readonly delete: boolean } {
  const mayChoose = operator.policy === undefined || operator.policyOverride === true;
  const policy = (mayChoose ? set.spec.syncPolicy?.applicationsSync : undefined) ?? operator.policy ?? 'sync';
  return {
    update: policy === 'sync' || policy === 'create-update',
    delete: policy === 'sync' || policy === 'create-delete',
  };
}

export function controllerOf(app: HasMetadata): OwnerReference | undefined {
  return app.metadata.ownerReferences?.find((owner) => owner.controller);
}

/**
 * The name of the set that controls an app. Owners are matched by name and not by UID, so that a set restored
 * from a backup keeps its apps.
 */
export function owningSetName(app: HasMetadata): string | undefined {
  const owner = controllerOf(app);
  const isSet = owner?.kind === 'ApplicationSet' && splitApiVersion(owner.apiVersion).group === ARGO_GROUP;
  return isSet ? owner.name : undefined;
}

export function appsOwnedBy<App extends HasMetadata>(set: HasMetadata, apps: readonly App[]): App[] {
  return apps
    .filter((app) => owningSetName(app) === set.metadata.name)
    .toSorted((a, b) => (a.metadata.name < b.metadata.name ? -1 : 1));
}

/** The app's owner references, with `set` as the controller in place of any other. */
export function ownersWith(set: HasMetadata, app: HasMetadata | undefined): OwnerReference[] {
  const { name, uid = '' } = set.metadata;
  const others = (app?.metadata.ownerReferences ?? []).filter(
    (owner) => !owner.controller && owner.uid !== uid,
  );
  const kind = 'ApplicationSet';
  return [
    ...others,
    { apiVersion: ARGO_API_VERSION, kind, name, uid, controller: true, blockOwnerDeletion: true },
  ];
}
