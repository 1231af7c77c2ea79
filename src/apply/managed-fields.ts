import { FIELD_MANAGER } from '../model/names.ts';
import type { KubeObject } from '../model/object.ts';
import { isRecord } from '../formats/fields.ts';
import { childOf, itemsOf, type Path, sameValue } from './difference.ts';

type FieldSet = Readonly<Record<string, unknown>>;

export interface ManagedEntry {
  readonly manager?: string;
  readonly operation?: string;
  readonly subresource?: string;
  readonly apiVersion?: string;
  readonly fieldsType?: string;
  readonly fieldsV1?: FieldSet;
}

export function managedEntries(live: KubeObject): readonly ManagedEntry[] {
  return itemsOf(childOf(live.metadata, 'managedFields')) as readonly ManagedEntry[];
}

function isOurApply({ manager, operation, subresource }: ManagedEntry): boolean {
  return manager === FIELD_MANAGER && operation === 'Apply' && !subresource;
}

/** The field name or list index that a `fieldsV1` member (`f:name`, `k:{"port":80}`, `v:"a"` or `i:0`) refers to. */
function stepOf(member: string, value: unknown): string | number {
  const text = member.slice(2);
  if (member.startsWith('f:')) return text;
  if (member.startsWith('i:')) return Number(text);
  const sought: unknown = JSON.parse(text);
  const matches = (item: unknown): boolean =>
    member.startsWith('k:') && isRecord(sought)
      ? Object.entries(sought).every(([key, part]) => (childOf(item, key) ?? part) === part)
      : sameValue(item, sought);
  return itemsOf(value).findIndex(matches);
}

function membersOf(fields: unknown, value: unknown): { step: string | number; fields: unknown }[] {
  return Object.entries(isRecord(fields) ? fields : {})
    .filter(([member]) => member !== '.')
    .map(([member, inner]) => ({ step: stepOf(member, value), fields: inner }))
    .filter(({ step }) => childOf(value, step) !== undefined);
}

function isLeaf(fields: unknown): boolean {
  return isRecord(fields) && Object.keys(fields).length === 0;
}

/** The paths of the values that a field set owns. */
export function ownedPaths(fields: unknown, value: unknown, path: Path = []): Path[] {
  if (isLeaf(fields)) return [path];
  return membersOf(fields, value).flatMap((member) =>
    ownedPaths(member.fields, childOf(value, member.step), [...path, member.step]),
  );
}

function ownedPart(fields: unknown, value: unknown, unstored?: unknown): unknown {
  if (isLeaf(fields)) return value;
  const parts = membersOf(fields, value).map(
    ({ step, fields: inner }) => [step, ownedPart(inner, childOf(value, step), unstored)] as const,
  );
  if (!Array.isArray(value)) {
    const owned = Object.keys(unstored === undefined ? {} : (fields as FieldSet)).filter((it) =>
      it.startsWith('f:'),
    );
    return Object.fromEntries([...owned.map((member) => [member.slice(2), unstored] as const), ...parts]);
  }
  return parts.toSorted(([a], [b]) => Number(a) - Number(b)).map(([, item]) => item);
}

/** The fields of a live object that our server-side applies own. An owned field with no value is set to `unstored`. */
export function serverAppliedPart(live: KubeObject, unstored?: unknown): FieldSet | undefined {
  const fields = managedEntries(live).find(isOurApply)?.fieldsV1;
  return fields === undefined || isLeaf(fields) ? undefined : (ownedPart(fields, live, unstored) as FieldSet);
}

function union(a: FieldSet, b: FieldSet): FieldSet {
  const merged = Object.entries(b).map(([member, inner]) => {
    const other = a[member];
    return [member, isRecord(other) && isRecord(inner) ? union(other, inner) : inner] as const;
  });
  return { ...a, ...Object.fromEntries(merged) };
}

/**
 * New `managedFields` in which our server-side apply owns the fields of earlier client-side applies, so that it can
 * remove them. Undefined if there is nothing to migrate.
 */
export function migratedEntries(live: KubeObject, from: string | undefined): ManagedEntry[] | undefined {
  const entries = managedEntries(live);
  const clientSide = entries.filter(
    ({ manager, operation, subresource }) =>
      operation === 'Update' && !subresource && (manager === FIELD_MANAGER || manager === from),
  );
  const base = entries.find(isOurApply) ?? clientSide[0];
  if (base === undefined || clientSide.length === 0) return undefined;
  const fieldsV1 = [base, ...clientSide]
    // Field names of one API version mean nothing in another.
    .filter(({ apiVersion }) => apiVersion === base.apiVersion)
    .reduce<FieldSet>((all, entry) => union(all, entry.fieldsV1 ?? {}), {});
  const others = entries.filter((entry) => entry !== base && !clientSide.includes(entry));
  return [{ ...base, manager: FIELD_MANAGER, operation: 'Apply', fieldsV1 }, ...others];
}
