import { textAt } from '../../formats/fields.ts';
import type { Application } from '../../model/application.ts';
import { describeKey, keyOf, keyText, type KubeObject, type ResourceKey } from '../../model/object.ts';
import { instanceName, ownerOf } from '../../model/tracking.ts';
import { appRefOf } from '../../state/applications.ts';
import { belongsTo } from '../../state/inventory.ts';
import type { StepContext } from '../context.ts';
import { eachOf, inventoryKeys, isOwn, readListed } from '../destination/live.ts';
import type { AppDestination } from '../destination/open.ts';
import { isHook } from '../sync/rules/hooks.ts';
import type { Gate, Removal } from './types.ts';
import { volumeReclaimedWith } from './claims.ts';
import { listMetadata, managedKinds } from './listing.ts';
import { type Container, otherAppsContents } from './other-apps.ts';
import { objectionTo } from './rules/gate.ts';
import { deploysResources, isClaim, isNamespace, isRun, isVolume } from './rules/kinds.ts';
import { markOn } from './rules/marks.ts';
import { takesAlong } from './rules/still-needed.ts';
import type { Content, Objection } from './rules/types.ts';
import type { WantedKeys } from './wants.ts';
import { appsGoingWith } from './child-apps.ts';

interface Inquiry {
  readonly removal: Removal;
  readonly gate: Gate;
  /** The claims that depend on the object, from `findClaims`. */
  readonly claims: readonly KubeObject[];
  /** The resources that other apps' sources have now. */
  readonly wantedByApps: readonly WantedKeys[];
  readonly allApps: () => Promise<readonly Application[]>;
}

/** A protective annotation such as `Prune=false` counts even on an object that no app tracks. */
function markedContent(live: KubeObject): Content[] {
  const mark = markOn(live);
  if (mark === undefined) return [];
  const resource = `${describeKey(keyOf(live))}, which has ${mark.text}`;
  return [{ resource, fate: mark.kind === 'keep' ? 'stays' : 'unconfirmed' }];
}

function needed(app: string, key: ResourceKey | undefined, fate: Content['fate'] = 'stays'): Content[] {
  return key ? [{ app, resource: describeKey(key), fate }] : [];
}

/** One of the app's own resources, if there is an objection to its deletion. */
function objected(dest: AppDestination, key: ResourceKey, kind: Objection['kind'] | undefined): Content[] {
  return kind ? needed(dest.instance, key, kind === 'keep' ? 'stays' : 'unconfirmed') : [];
}

/** The app whose source has a resource: the one that is deleting, or another. */
function wanterOf(
  dest: AppDestination,
  key: ResourceKey,
  { removal, wantedByApps }: Pick<Inquiry, 'removal' | 'wantedByApps'>,
): string | undefined {
  if (removal.wanted?.some((wanted) => keyText(wanted) === keyText(key))) return dest.instance;
  return wantedByApps.find(({ keys }) => keys.has(keyText(key)))?.instance;
}

/** Whether the removal would delete this claim directly, as one of the app's resources. Hooks are never pruned. */
export function isRemovedToo(dest: AppDestination, { includes, cause }: Removal, claim: KubeObject): boolean {
  return isOwn(dest, claim) && includes(keyOf(claim)) && (cause === 'cascade' || !isHook(claim));
}

async function claimContent(
  dest: AppDestination,
  claim: KubeObject,
  { removal, wantedByApps, gate }: Inquiry,
): Promise<Content[]> {
  const key = keyOf(claim);
  const wanter = wanterOf(dest, key, { removal, wantedByApps });
  if (wanter) return needed(wanter, key);
  if (!isRemovedToo(dest, removal, claim)) return markedContent(claim);
  return objected(dest, key, (await gate(claim)).objection?.kind);
}

/** The PersistentVolume that Kubernetes deletes with a claim, if a source has that volume or a mark protects it. */
async function volumeContent(
  dest: AppDestination,
  claim: KubeObject,
  { removal, wantedByApps }: Inquiry,
): Promise<Content[]> {
  const volume = await volumeReclaimedWith(dest, claim);
  if (volume === undefined) return [];
  const key = keyOf(volume);
  const wanter = wanterOf(dest, key, { removal, wantedByApps });
  if (wanter) return needed(wanter, key);
  if (!isRemovedToo(dest, removal, volume)) return markedContent(volume);
  // The gate's verdict on the volume depends on this claim's, so only the volume's own marks are asked here.
  const { cause, options, confirmed, targets } = removal;
  const facts = {
    cause,
    options,
    confirmed,
    app: dest.app,
    live: volume,
    target: targets?.get(keyText(key)),
  };
  return objected(dest, key, objectionTo(facts)?.kind);
}

/** The app's own resources in the container that its source still has, or that this removal would not delete. */
async function ownContents(
  context: StepContext,
  dest: AppDestination,
  { holds }: Container,
  { removal: { wanted, includes, cause }, gate }: Inquiry,
): Promise<Content[]> {
  if (wanted?.some(holds)) return needed(dest.instance, wanted.find(holds));
  const found = await eachOf(inventoryKeys(context, dest, []).filter(holds), async (key) => {
    const live = await readListed(dest, key);
    if (!live || live.metadata.deletionTimestamp || !isOwn(dest, live)) return [];
    if (isHook(live) && cause !== 'cascade') return [];
    return objected(dest, key, includes(key) ? (await gate(live)).objection?.kind : 'keep');
  });
  return found.flat();
}

/** Objects in the container that no app's status lists: protected objects, and those that a deleted app left behind. */
async function unlistedContents(
  dest: AppDestination,
  container: KubeObject,
  existing: ReadonlySet<string>,
): Promise<Content[]> {
  const { tracking } = dest.settings;
  const objects = isNamespace(keyOf(container))
    ? await listMetadata(dest, await managedKinds(dest), container.metadata.name)
    : await listMetadata(dest, [
        { group: textAt(container, 'spec', 'group'), kind: textAt(container, 'spec', 'names', 'kind') },
      ]);
  return objects.flatMap((live): Content[] => {
    // Skip owned objects, because controllers copy annotations to them, as a Deployment does to its ReplicaSets.
    if (live.metadata.deletionTimestamp || live.metadata.ownerReferences?.length) return [];
    if (isHook(live)) return isRun(live) ? [] : markedContent(live);
    const named = ownerOf(live, tracking);
    const app = named !== undefined && belongsTo(named, live, tracking, true) ? named : undefined;
    if (app === undefined) return markedContent(live);
    return existing.has(app)
      ? []
      : [{ app, resource: `${describeKey(keyOf(live))}, which it left behind`, fate: 'stays' }];
  });
}

/**
 * The objects that would be deleted along with `live` although an app needs them or an annotation protects them. The
 * cheap checks come first, and the search stops at the first one that finds an object that must stay.
 */
export async function contentsOf(
  context: StepContext,
  dest: AppDestination,
  live: KubeObject,
  inquiry: Inquiry,
): Promise<Content[]> {
  if (live.kind === 'ApplicationSet' && deploysResources(keyOf(live)))
    return appsGoingWith(live, await inquiry.allApps()).flatMap(markedContent);
  const contents = (await eachOf(inquiry.claims, (claim) => claimContent(dest, claim, inquiry))).flat();
  // A volume's own deletion takes no other volume along.
  const reclaiming = isClaim(keyOf(live)) ? [live] : isVolume(keyOf(live)) ? [] : inquiry.claims;
  contents.push(...(await eachOf(reclaiming, (claim) => volumeContent(dest, claim, inquiry))).flat());
  const holds = takesAlong(live);
  if (holds === undefined) return contents;
  const container = { container: live, holds };
  contents.push(...(await ownContents(context, dest, container, inquiry)));
  const mustStay = (): boolean => contents.some(({ fate }) => fate === 'stays');
  if (mustStay()) return contents;
  const apps = await inquiry.allApps();
  contents.push(...(await otherAppsContents(context, dest, container, apps)));
  if (mustStay()) return contents;
  contents.push(
    ...inquiry.wantedByApps.flatMap(({ instance, keys }) => needed(instance, [...keys.values()].find(holds))),
  );
  if (mustStay()) return contents;
  const existing = new Set([
    dest.instance,
    ...apps.map((app) => instanceName(appRefOf(app), context.namespace)),
  ]);
  return [...contents, ...(await unlistedContents(dest, live, existing))];
}
