import { compareText } from '../formats/compare-text.ts';
import type { KubeObject } from '../model/object.ts';
import { orBackoff, type StateAccess } from './access.ts';
import { listAppSecrets, removeSecrets } from './app-secrets.ts';
import { loadValue, type Stored, storeValue, valueIn, type ValueName } from './stored-values.ts';

/**
 * How many older renderings are kept besides the newest, so that a rollback does not evict the current one.
 */
const OLDER_RENDERINGS = 2;

/**
 * Joins two digests: one of the app's inputs and render settings, and one of the cluster's version and APIs.
 */
export function renderingId(target: string, apis: string): string {
  return `${target}x${apis.slice(0, 12)}`;
}

const hasTargetOf = (name: ValueName, id: string): boolean => id.split('x')[0] === name.id.split('x')[0];

/** Lists the Secrets of the app's other renderings, and the IDs of those renderings, newest first. */
async function othersThan(
  access: StateAccess,
  name: ValueName,
): Promise<{ secrets: KubeObject[]; ids: string[] }> {
  const secrets = (await listAppSecrets(access, name.app)).filter((secret) => {
    const value = valueIn(secret);
    return value?.kind === 'rendering' && value.uid === name.app.uid && value.id !== name.id;
  });
  const ids = secrets
    .filter((secret) => valueIn(secret)?.isHead)
    .toSorted((a, b) => compareText(b.metadata.creationTimestamp ?? '', a.metadata.creationTimestamp ?? ''))
    .flatMap((secret) => valueIn(secret)?.id ?? []);
  return { secrets, ids };
}

/** Loads the newest rendering of the same inputs that was made for other cluster API versions. */
export function loadSibling<Value extends object>(
  access: StateAccess,
  name: ValueName,
): Promise<Stored<Value> | undefined> {
  return orBackoff("read the app's stored renderings", async () => {
    const id = (await othersThan(access, name)).ids.find((other) => hasTargetOf(name, other));
    return id === undefined ? undefined : loadValue<Value>(access, { ...name, id });
  });
}

/**
 * Stores a rendering and deletes the app's oldest ones. `replace` also deletes renderings of the same inputs
 * for other API versions.
 */
export async function storeRendering<Value extends object>(
  access: StateAccess,
  name: ValueName,
  rendering: Value,
  options: { readonly replace?: boolean },
): Promise<Stored<Value>> {
  const stored = await storeValue(access, name, rendering, options);
  await orBackoff("remove the app's old renderings", async () => {
    const { secrets, ids } = await othersThan(access, name);
    const old = ids.filter(
      (id, index) => index >= OLDER_RENDERINGS || (options.replace && hasTargetOf(name, id)),
    );
    await removeSecrets(
      access,
      secrets.filter((secret) => old.includes(valueIn(secret)?.id ?? '')),
    );
  });
  return stored;
}
