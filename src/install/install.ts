import { setTimeout as sleep } from 'node:timers/promises';
import { isAlreadyExists } from '../kube/errors.ts';
import type { KubeClient } from '../kube/types.ts';
import { type KubeObject, versionedKeyOf } from '../model/object.ts';
import { fieldAt } from '../formats/fields.ts';

export interface Installed {
  readonly object: KubeObject;
  readonly before: KubeObject | undefined;
  readonly action: 'created' | 'updated' | 'unchanged' | 'kept as it is';
}

export const FIELD_MANAGER = 'tiphys-install';
const SERVED_TIMEOUT_MS = 60_000;

/** Existing objects of these kinds may belong to Argo CD, or may have been edited, so an install keeps them. */
const NEVER_REPLACED: ReadonlySet<string> = new Set([
  'CustomResourceDefinition',
  'Namespace',
  'AppProject',
  'PersistentVolumeClaim',
]);

/** `Recreate` cannot be applied over the fields that the API server filled in for a rolling update. */
async function prepareStrategy(
  client: KubeClient,
  object: KubeObject,
  before: KubeObject | undefined,
): Promise<void> {
  const typeOf = (each: unknown): unknown => fieldAt(each, 'spec', 'strategy', 'type');
  if (typeOf(object) !== 'Recreate' || typeOf(before) !== 'RollingUpdate') return;
  const patch = { spec: { strategy: { type: 'Recreate', rollingUpdate: null } } };
  await client.patch(versionedKeyOf(object), 'merge', patch, { fieldManager: FIELD_MANAGER });
}

async function put(
  client: KubeClient,
  object: KubeObject,
  before: KubeObject | undefined,
): Promise<Installed['action']> {
  if (!NEVER_REPLACED.has(object.kind)) {
    await prepareStrategy(client, object, before);
    const after = await client.patch(versionedKeyOf(object), 'apply', object, {
      fieldManager: FIELD_MANAGER,
      force: true,
    });
    if (before === undefined) return 'created';
    return before.metadata.resourceVersion === after.metadata.resourceVersion ? 'unchanged' : 'updated';
  }
  if (before !== undefined) return 'kept as it is';
  try {
    await client.create(object, { fieldManager: FIELD_MANAGER });
    return 'created';
  } catch (error) {
    if (isAlreadyExists(error)) return 'kept as it is';
    throw error;
  }
}

async function untilServed(client: KubeClient, definition: KubeObject): Promise<void> {
  const group = String(fieldAt(definition, 'spec', 'group'));
  const kind = String(fieldAt(definition, 'spec', 'names', 'kind'));
  const deadline = Date.now() + SERVED_TIMEOUT_MS;
  while ((await client.resourceOf({ group, kind })) === undefined) {
    if (Date.now() > deadline)
      throw new Error(
        `the cluster does not serve ${kind}: see \`kubectl describe crd ${definition.metadata.name}\``,
      );
    await sleep(100);
  }
}

/** Puts the objects in the cluster, in order. It can be run again. */
export async function install(
  client: KubeClient,
  objects: readonly KubeObject[],
  onInstalled?: (installed: Installed) => void,
): Promise<void> {
  for (const object of objects) {
    const before = await client.get(versionedKeyOf(object));
    const action = await put(client, object, before);
    if (object.kind === 'CustomResourceDefinition') await untilServed(client, object);
    onInstalled?.({ object, before, action });
  }
}

/** Reverses one step of `install`. CRDs and the namespace stay, since deleting them would delete other people's objects. */
export async function undo(client: KubeClient, { object, before, action }: Installed): Promise<void> {
  if (action === 'created' && !['CustomResourceDefinition', 'Namespace'].includes(object.kind))
    await client.delete(versionedKeyOf(object));
  if (action === 'updated' && before !== undefined)
    await client.replace(
      { ...before, metadata: { ...before.metadata, resourceVersion: undefined } },
      { fieldManager: FIELD_MANAGER },
    );
}
