import { fieldAt, textAt } from '../../formats/fields.ts';
import { isForbidden } from '../../kube/errors.ts';
import { keyOf, keyText, type KubeObject, type ObjectMeta, splitApiVersion } from '../../model/object.ts';
import { eachOf, readLive } from '../destination/live.ts';
import { isCustomKind } from '../health/rules/index.ts';
import { kindDefinedBy } from '../plan/rules/waves.ts';
import type { AppDestination } from '../destination/open.ts';
import { once } from './once.ts';
import { CLAIM, isNamespace, isRun } from './rules/kinds.ts';

type Owner = NonNullable<ObjectMeta['ownerReferences']>[number];

function unlessForbidden(error: unknown): undefined {
  if (!isForbidden(error)) throw error;
}

/**
 * The PersistentVolume that is bound to a claim, if Kubernetes deletes it and its storage once the claim is gone.
 * Undefined also if the credentials may not read it.
 */
export async function volumeReclaimedWith(
  dest: AppDestination,
  claim: KubeObject,
): Promise<KubeObject | undefined> {
  // `findClaims` lists only metadata.
  const whole = fieldAt(claim, 'spec')
    ? claim
    : await readLive(dest, { ...keyOf(claim), version: 'v1' }).catch(unlessForbidden);
  const name = textAt(whole, 'spec', 'volumeName');
  if (!name) return undefined;
  const key = { group: '', version: 'v1', kind: 'PersistentVolume', namespace: '', name };
  const volume = await readLive(dest, key).catch(unlessForbidden);
  const isReclaimed =
    textAt(volume, 'spec', 'persistentVolumeReclaimPolicy') === 'Delete' &&
    textAt(volume, 'spec', 'claimRef', 'uid') === claim.metadata.uid;
  return isReclaimed && !volume?.metadata.deletionTimestamp ? volume : undefined;
}

/**
 * Returns a function that finds the volume claims that depend on an object:
 * - for a Namespace, the claims in it;
 * - for a PersistentVolume, the claim that is bound to it;
 * - for a CRD, the claims that its custom resources own;
 * - for any other object, the claims that it owns, directly or through other objects.
 *
 * The function returns undefined if the credentials may not list claims.
 */
export function findClaims(dest: AppDestination): (live: KubeObject) => Promise<KubeObject[] | undefined> {
  const claimsIn = once(
    (namespace: string) =>
      dest.client
        .list(CLAIM, { namespace: namespace || undefined, metadataOnly: true })
        .then((claims) => claims.filter(({ metadata }) => !metadata.deletionTimestamp), unlessForbidden),
    (namespace) => namespace,
  );
  const readOwner = once(
    ({ apiVersion, kind, name }: Owner, namespace: string) =>
      readLive(dest, { ...splitApiVersion(apiVersion), kind, name, namespace }).catch(unlessForbidden),
    ({ uid }) => uid,
  );

  async function ownersOf(claim: KubeObject): Promise<Owner[]> {
    // A claim that a Pod owns is an ephemeral volume. It is lost whenever the Pod is replaced, so it is not data.
    const direct = (claim.metadata.ownerReferences ?? []).filter(({ kind }) => kind !== 'Pod');
    const owners = new Map(direct.map((owner) => [owner.uid, owner]));
    // The iterator also visits the owners that this loop adds, so it walks the whole chain.
    for (const owner of owners.values()) {
      const found = await readOwner(owner, claim.metadata.namespace ?? '');
      for (const next of found?.metadata.ownerReferences ?? []) owners.set(next.uid, next);
    }
    return [...owners.values()];
  }
  const ownedIn = once(
    async (namespace: string) => {
      const claims = await claimsIn(namespace);
      return claims && eachOf(claims, async (claim) => ({ claim, owners: await ownersOf(claim) }));
    },
    (namespace) => namespace,
  );

  return async (live) => {
    const key = keyOf(live);
    if (isNamespace(key)) return claimsIn(key.name);
    if (live.kind === 'PersistentVolume') {
      const [namespace = '', uid] = ['namespace', 'uid'].map((field) =>
        textAt(live, 'spec', 'claimRef', field),
      );
      return uid ? (await claimsIn(namespace))?.filter(({ metadata }) => metadata.uid === uid) : [];
    }
    const defined = kindDefinedBy(live);
    const mayOwn = key.namespace ? live.kind !== CLAIM.kind && !isRun(live) : defined || isCustomKind(key);
    if (!mayOwn) return [];
    const isDeletedWithIt = ({ uid, apiVersion, kind }: Owner): boolean =>
      uid === live.metadata.uid || keyText({ group: splitApiVersion(apiVersion).group, kind }) === defined;
    return (await ownedIn(key.namespace))
      ?.filter(({ owners }) => owners.some(isDeletedWithIt))
      .map(({ claim }) => claim);
  };
}
