import { effectiveSet } from './rules/dormant.ts';
import { appsOwnedBy } from './rules/ownership.ts';
import { nextStatus, type StatusUpdate } from './rules/status.ts';
import { retryConflicts } from '../../kube/conflicts.ts';
import { isConflict, isNotFound } from '../../kube/errors.ts';
import { Kind } from '../../kube/kinds.ts';
import type { ObjectRef } from '../../kube/types.ts';
import type { Application } from '../../model/application.ts';
import type { ApplicationSet } from '../../model/applicationset.ts';
import { timestamp } from '../../formats/duration.ts';
import { canonicalJson } from '../../formats/json.ts';
import { keyOf, type KubeObject, type NamespacedName } from '../../model/object.ts';
import type { StepContext } from '../context.ts';
import { asApplication } from '../../state/applications.ts';

export const PARALLEL_WRITES = 8;

class SetConflict extends Error {}

export function refOf(object: Application | ApplicationSet): ObjectRef {
  return { ...keyOf(object), version: 'v1alpha1' };
}

function asSet({ sets }: StepContext, object: KubeObject | undefined): ApplicationSet | undefined {
  return object && effectiveSet(object as unknown as ApplicationSet, sets.progressiveSyncs);
}

export async function findSet(
  context: StepContext,
  { namespace, name }: NamespacedName,
): Promise<ApplicationSet | undefined> {
  return asSet(context, await context.home.get({ ...Kind.applicationSet, namespace, name }));
}

/** Lists all Applications in the set's namespace. The API server cannot filter by owner. */
export async function appsInNamespace({ home }: StepContext, set: ApplicationSet): Promise<Application[]> {
  return (await home.list(Kind.application, { namespace: set.metadata.namespace })).map(asApplication);
}

export async function appsOf(context: StepContext, set: ApplicationSet): Promise<Application[]> {
  return appsOwnedBy(set, await appsInNamespace(context, set));
}

/** The result of a write, or undefined if its precondition failed or the object is gone. */
export async function unlessChanged<Result>(write: Promise<Result>): Promise<Result | undefined> {
  try {
    return await write;
  } catch (error) {
    if (isConflict(error) || isNotFound(error)) return undefined;
    throw error;
  }
}

/** Reads the set again. Undefined if it was deleted or recreated, or its spec changed, since `from` was read. */
export async function rereadSet(
  context: StepContext,
  from: ApplicationSet,
): Promise<ApplicationSet | undefined> {
  const set = await findSet(context, keyOf(from));
  const { uid, generation, deletionTimestamp } = from.metadata;
  const now = set?.metadata;
  return now?.uid === uid && now?.generation === generation && now?.deletionTimestamp === deletionTimestamp
    ? set
    : undefined;
}

/**
 * Runs a conditional write of the set, and repeats it on a fresh copy after each conflict. `write` returns
 * undefined for a conflict. The result is undefined if the set's spec changed meanwhile.
 */
export async function writeWithRetry(
  context: StepContext,
  from: ApplicationSet,
  write: (set: ApplicationSet) => Promise<ApplicationSet | undefined>,
): Promise<ApplicationSet | undefined> {
  const attempt = async (isRetry: boolean): Promise<ApplicationSet | undefined> => {
    const set = isRetry ? await rereadSet(context, from) : from;
    if (set === undefined) return undefined;
    const written = await write(set);
    if (written === undefined) throw new SetConflict(`ApplicationSet ${from.metadata.name} keeps changing`);
    return written;
  };
  return retryConflicts(attempt, (error) => error instanceof SetConflict);
}

/** Merges `changes` into the set's metadata. Undefined if the set has changed since it was read. */
export async function writeMetadata(
  context: StepContext,
  set: ApplicationSet,
  changes: object,
): Promise<ApplicationSet | undefined> {
  const metadata = { ...changes, resourceVersion: set.metadata.resourceVersion };
  return asSet(context, await unlessChanged(context.home.patch(refOf(set), 'merge', { metadata })));
}

/**
 * Writes the set's status. Undefined if the set has changed since it was read. If the status is already right,
 * nothing is written but that check is still made.
 */
export async function writeStatus(
  context: StepContext,
  set: ApplicationSet,
  update: StatusUpdate,
): Promise<ApplicationSet | undefined> {
  const status = nextStatus(set, update, timestamp(Date.now()));
  const { resourceVersion } = set.metadata;
  if (canonicalJson(status) === canonicalJson(set.status)) {
    const now = await findSet(context, keyOf(set));
    return now?.metadata.resourceVersion === resourceVersion ? set : undefined;
  }
  const patch = {
    metadata: { resourceVersion },
    status: { resources: null, applicationStatus: null, ...status },
  };
  const written = context.home.patch(refOf(set), 'merge', patch, { subresource: 'status' });
  return asSet(context, await unlessChanged(written));
}
