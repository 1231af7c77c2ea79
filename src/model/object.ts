import type { z } from 'zod';
import { commaList } from '../formats/comma-list.ts';
import { fieldAt } from '../formats/fields.ts';
import type { metadataSchema } from './schema.ts';

/** `name` is empty in a manifest that has only a `generateName`. */
export type ObjectMeta = z.infer<typeof metadataSchema>;

/** Any Kubernetes object, as raw JSON. Integers beyond 2^53 are `bigint`: write them with `toJson`. */
export interface KubeObject {
  readonly apiVersion: string;
  readonly kind: string;
  readonly metadata: ObjectMeta;
  readonly [field: string]: unknown;
}

export interface GroupKind {
  readonly group: string;
  readonly kind: string;
}

/** Identifies a resource in a cluster. `namespace` is empty for a cluster-scoped resource. */
export interface ResourceKey extends GroupKind {
  readonly namespace: string;
  readonly name: string;
}

export interface NamespacedName {
  readonly namespace: string;
  readonly name: string;
}

export function splitApiVersion(apiVersion: string): { group: string; version: string } {
  const slash = apiVersion.indexOf('/');
  return { group: slash < 0 ? '' : apiVersion.slice(0, slash), version: apiVersion.slice(slash + 1) };
}

export function joinApiVersion(group: string, version: string): string {
  return group === '' ? version : `${group}/${version}`;
}

export function keyOf(object: Pick<KubeObject, 'apiVersion' | 'kind' | 'metadata'>): ResourceKey {
  return {
    group: splitApiVersion(object.apiVersion).group,
    kind: object.kind,
    namespace: object.metadata.namespace ?? '',
    name: object.metadata.name,
  };
}

/** A key as text, for maps: `apps/Deployment/web/api`. */
export function keyText(key: Partial<ResourceKey>): string {
  return `${key.group ?? ''}/${key.kind ?? ''}/${key.namespace ?? ''}/${key.name ?? ''}`;
}

/** A key as shown to users: `Deployment web/api`. */
export function describeKey(key: Partial<ResourceKey>): string {
  return `${key.kind ?? ''} ${key.namespace ? `${key.namespace}/` : ''}${key.name ?? ''}`;
}

/** The items of a comma-separated annotation. */
export function annotationList(object: { readonly metadata: ObjectMeta }, name: string): string[] {
  return commaList(object.metadata.annotations?.[name] ?? '');
}

/** One value of a Secret, from `stringData` or `data`. Undefined if the key is not there. */
export function secretText(secret: KubeObject, key: string): string | undefined {
  const plain = fieldAt(secret, 'stringData', key);
  if (typeof plain === 'string') return plain;
  const encoded = fieldAt(secret, 'data', key);
  return typeof encoded === 'string' ? Buffer.from(encoded, 'base64').toString() : undefined;
}

export interface VersionedKey extends ResourceKey {
  readonly version: string;
}

export function versionedKeyOf(object: KubeObject): VersionedKey {
  return { ...keyOf(object), version: splitApiVersion(object.apiVersion).version };
}

/**
 * Whether `version` is lower than `other`, as happens after an etcd restore. False if either is not a number.
 */
export function isEarlierVersion(version = '', other = ''): boolean {
  return /^\d+$/.test(version) && /^\d+$/.test(other) && BigInt(version) < BigInt(other);
}

/**
 * Identifies one Application. An app that is recreated with the same name has a new UID, and is a different
 * app.
 */
export interface AppRef extends NamespacedName {
  readonly uid: string;
}
