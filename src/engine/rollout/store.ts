import { gunzipSync, gzipSync } from 'node:zlib';
import { textAt } from '../../formats/fields.ts';
import { fromJson, toJson } from '../../formats/json.ts';
import { isAlreadyExists } from '../../kube/errors.ts';
import { Kind } from '../../kube/kinds.ts';
import type { KubeClient, ObjectRef } from '../../kube/types.ts';
import type { ApplicationSet } from '../../model/applicationset.ts';
import { ARGO_API_VERSION } from '../../model/names.ts';
import { orBackoff } from '../../state/access.ts';
import type { StepContext } from '../context.ts';
import type { Releases } from './rules/admit.ts';
import type { Pin, Pins } from './rules/release.ts';
import type { Release } from './rules/state.ts';

// A release's pins never change. They include each app's sources and Helm values, which are too large for an
// annotation, so they are stored in a Secret that the set owns.

const SET_LABEL = 'tiphys.io/application-set';
const STRAY_AFTER_MS = 3_600_000;

function refOf({ metadata }: ApplicationSet, stored: string): ObjectRef {
  return {
    ...Kind.secret,
    namespace: metadata.namespace ?? '',
    name: `tiphys-release-${metadata.uid}-${stored}`,
  };
}

/** Undefined if someone has deleted or damaged the Secret. */
export async function readPins(
  client: KubeClient,
  set: ApplicationSet,
  stored: string,
): Promise<Pins | undefined> {
  const secret = await client.get(refOf(set, stored));
  try {
    const text = gunzipSync(Buffer.from(textAt(secret, 'data', 'gzip'), 'base64')).toString();
    return new Map(fromJson(text) as [string, Pin][]);
  } catch {
    return undefined;
  }
}

export async function loadPins(
  { home, memos }: StepContext,
  set: ApplicationSet,
  stored: string,
): Promise<Pins | undefined> {
  const { name } = refOf(set, stored);
  const known = memos.storedValues.get(name) as [string, Pin][] | undefined;
  if (known) return new Map(known);
  const pins = await orBackoff(`read the Secret ${name}`, () => readPins(home, set, stored));
  if (pins) memos.storedValues.set(name, [...pins]);
  return pins;
}

/**
 * Loads the pins of each release, and drops any release whose Secret is lost. If that was the newest, it is
 * created again as a new release and needs new approvals.
 */
export async function loadReleases(
  context: StepContext,
  set: ApplicationSet,
  list: readonly Release[],
): Promise<Releases> {
  const pins = new Map<string, Pins>();
  for (const { stored } of list) {
    const found = pins.get(stored) ?? (await loadPins(context, set, stored));
    if (found) pins.set(stored, found);
  }
  return { list: list.filter(({ stored }) => pins.has(stored)), pins };
}

export async function storePins(
  { home }: StepContext,
  set: ApplicationSet,
  stored: string,
  pins: Pins,
): Promise<void> {
  const { name, namespace } = refOf(set, stored);
  const owner = {
    apiVersion: ARGO_API_VERSION,
    kind: 'ApplicationSet',
    name: set.metadata.name,
    uid: set.metadata.uid ?? '',
  };
  const secret = {
    apiVersion: 'v1',
    kind: 'Secret',
    type: 'tiphys.io/state',
    metadata: { name, namespace, labels: { [SET_LABEL]: owner.uid }, ownerReferences: [owner] },
    data: { gzip: gzipSync(toJson([...pins])).toString('base64') },
  };
  await orBackoff(`write the Secret ${name}`, () =>
    home
      .create(secret)
      .catch((error: unknown) => (isAlreadyExists(error) ? undefined : Promise.reject(error as Error))),
  );
}

/**
 * Deletes the Secrets of the releases that were just dropped from the state. It also deletes Secrets that a pass
 * created over an hour ago and never recorded. A younger one may belong to a pass that is about to record it.
 */
export async function removePins(
  { home }: StepContext,
  set: ApplicationSet,
  { before, after }: Readonly<Record<'before' | 'after', ReadonlySet<string>>>,
): Promise<void> {
  const { namespace, uid } = set.metadata;
  await orBackoff('remove old releases', async () => {
    const secrets = await home.list(Kind.secret, {
      namespace,
      labelSelector: `${SET_LABEL}=${uid}`,
      metadataOnly: true,
    });
    for (const { metadata } of secrets) {
      const stored = metadata.name.split('-').at(-1) ?? '';
      const isStray = Date.now() - Date.parse(metadata.creationTimestamp ?? '') > STRAY_AFTER_MS;
      if (!after.has(stored) && (before.has(stored) || isStray)) await home.delete(refOf(set, stored));
    }
  });
}
