import { promisify } from 'node:util';
import { gunzip, gzip } from 'node:zlib';
import type { KubeObject, ObjectMeta } from '../../model/object.ts';
import { HEAD } from './layout.ts';
import { bytesOf, getMap, type TrailAccess } from './read.ts';

// A roster lists the apps that one shard last saw, so that a worker can tell which were deleted while none was running.

/** What an audit entry needs to know of an app that is gone. */
export type Listed = Pick<ObjectMeta, 'namespace' | 'name' | 'uid' | 'labels' | 'ownerReferences'>;

export interface Roster {
  readonly name: string;
  readonly object: KubeObject | undefined;
  readonly apps: readonly Listed[];
}

/** A missing or damaged roster is empty. */
export async function readRoster(access: TrailAccess, shard: number): Promise<Roster> {
  const name = `${HEAD}-apps-${shard}`;
  const object = await getMap(access, name);
  const apps = await promisify(gunzip)(bytesOf(object))
    .then((text) => JSON.parse(text.toString()) as Listed[])
    .catch(() => []);
  return { name, object, apps };
}

/** Writes only if the list differs, and fails with a conflict if the roster has changed since it was read. */
export async function replaceRoster(
  { home, namespace }: TrailAccess,
  { name, object, apps: before }: Roster,
  apps: readonly Listed[],
): Promise<void> {
  const text = JSON.stringify(apps);
  if (text === JSON.stringify(before)) return;
  const map = {
    apiVersion: 'v1',
    kind: 'ConfigMap',
    metadata: { namespace, name, resourceVersion: object?.metadata.resourceVersion },
    binaryData: { 'entries.gz': (await promisify(gzip)(text)).toString('base64') },
  };
  await (object ? home.replace(map) : home.create(map));
}
