import { isForbidden } from '../../kube/errors.ts';
import type { Application } from '../../model/application.ts';
import { describeKey, keyOf, keyText, type KubeObject, type ResourceKey } from '../../model/object.ts';
import { statusMatchesSpec } from '../../model/target.ts';
import { instanceName, ownerOf } from '../../model/tracking.ts';
import { appRefOf } from '../../state/applications.ts';
import { namesAnObject } from '../../state/inventory.ts';
import type { StepContext } from '../context.ts';
import { eachOf, readListed } from '../destination/live.ts';
import { findCluster } from '../destination/resolve.ts';
import { stagesOf } from '../finalize/rules/stages.ts';
import type { AppDestination } from '../destination/open.ts';
import { keyOfEntry } from '../refresh/rules/findings.ts';
import { isHook } from '../sync/rules/hooks.ts';
import { objectionTo } from './rules/gate.ts';
import { isNamespace } from './rules/kinds.ts';
import type { Content } from './rules/types.ts';

/** A Namespace or a CRD. `holds` tells whether a resource would be deleted along with it. */
export interface Container {
  readonly container: KubeObject;
  readonly holds: (key: ResourceKey) => boolean;
}

/**
 * How long another app, which is itself being deleted, needs the container: permanently (`stays`) if its deletion
 * leaves a resource there, until its hooks and cascade are done (`leaving`), or not at all (undefined).
 */
async function fateWhileDeleted(
  dest: AppDestination,
  other: Application,
  keys: readonly ReturnType<typeof keyOfEntry>[],
): Promise<Content['fate'] | undefined> {
  const stages = stagesOf(other);
  const found = (await eachOf(keys, (key) => readListed(dest, key))).filter((live) => live !== undefined);
  const options = other.spec.syncPolicy?.syncOptions ?? [];
  const isKept = (live: KubeObject): boolean =>
    !stages.includes('cascade') ||
    objectionTo({ cause: 'cascade', app: other, live, options, confirmed: () => true })?.kind === 'keep';
  if (found.some((live) => !live.metadata.deletionTimestamp && !isHook(live) && isKept(live))) return 'stays';
  const isCascading = stages.includes('cascade') && found.some((live) => !isHook(live));
  return isCascading || stages.some((stage) => stage !== 'cascade') ? 'leaving' : undefined;
}

async function contentOf(
  context: StepContext,
  dest: AppDestination,
  { container, holds }: Container,
  other: Application,
): Promise<Content | undefined> {
  const entries = (other.status?.resources ?? []).filter(namesAnObject);
  const keys = entries.map(keyOfEntry).filter(holds);
  const shared = entries.some(
    (entry) => !entry.requiresPruning && keyText(entry) === keyText(keyOf(container)),
  );
  const isDestination =
    isNamespace(keyOf(container)) && other.spec.destination.namespace === container.metadata.name;
  // Until an app has been compared, its status does not list the resources that it wants.
  const unknown = !statusMatchesSpec(other) || other.status?.sync?.status === 'Unknown';
  const deleting = other.metadata.deletionTimestamp !== undefined;
  if (keys.length === 0 && !shared && !(isDestination && (unknown || deleting))) return undefined;

  const app = instanceName(appRefOf(other), context.namespace);
  const choice = await findCluster(context, other.spec.destination, 'recent');
  if (choice.kind !== 'found' || choice.cluster.server !== dest.cluster.server) {
    // One cluster can be registered under two addresses. Read a few resources to see whether the app deploys here.
    const samples = await eachOf(keys.slice(0, 3), (key) => readListed(dest, key));
    if (!samples.some((live) => live && ownerOf(live, dest.settings.tracking) === app)) return undefined;
  }
  const fate = deleting ? await fateWhileDeleted(dest, other, keys) : 'stays';
  const resource = keys[0]
    ? describeKey(keys[0])
    : shared
      ? 'which has it in its source too'
      : 'which deploys to it';
  return fate && { app, resource, fate };
}

/** Finds the other apps that use a Namespace, or that have resources of a CRD's kind, from their statuses. */
export async function otherAppsContents(
  context: StepContext,
  dest: AppDestination,
  container: Container,
  apps: readonly Application[],
): Promise<Content[]> {
  const others = apps.filter(({ metadata }) => metadata.uid !== dest.app.metadata.uid);
  const found = await eachOf(others, (other) =>
    contentOf(context, dest, container, other).catch((error: unknown): Content => {
      if (!isForbidden(error)) throw error;
      return { app: other.metadata.name, resource: 'resources that cannot be read', fate: 'stays' };
    }),
  );
  return found.filter((content) => content !== undefined);
}
