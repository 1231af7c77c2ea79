import { Annotation } from '../model/names.ts';
import type { KubeObject } from '../model/object.ts';
import { fieldAt, isRecord } from '../formats/fields.ts';
import { withoutNulls } from '../formats/without-nulls.ts';
import { patchedFields, storesNull, withSharedLists } from './custom-resources.ts';
import { omit } from './difference.ts';
import { lastAppliedOf, nextLastApplied } from './last-applied.ts';
import { type ManagedEntry, migratedEntries, serverAppliedPart } from './managed-fields.ts';
import { mayBeBuiltIn, type MergeShape } from './merge-shapes.ts';
import { threeWayPatch } from './three-way.ts';
import type { ApplyOptions } from './types.ts';

type Fields = Readonly<Record<string, unknown>>;

/** One request that changes an object, without its preconditions. */
export interface Write {
  readonly verb: 'create' | 'replace' | 'merge' | 'strategic' | 'json' | 'apply';
  /** For the verb `json`: the top-level fields to replace. An undefined value removes the field. */
  readonly body: Fields;
  /** New `managedFields` to write before the request. See `migratedEntries`. */
  readonly migration?: readonly ManagedEntry[];
}

export interface Change {
  /** The manifest, after `normalized`. */
  readonly wanted: KubeObject;
  /** `wanted` with live values in the fields that must not change, such as ignored fields. */
  readonly target: KubeObject;
  readonly live: KubeObject;
  readonly options: ApplyOptions;
  readonly shape: MergeShape | undefined;
  readonly comparesStatus: boolean;
}

export function withMetadata(body: Fields, more: Fields): Fields {
  const { metadata } = body;
  return { ...body, metadata: { ...(isRecord(metadata) ? metadata : {}), ...more } };
}

function withLastApplied(body: Fields, lastApplied: string | undefined): Fields {
  if (lastApplied === undefined) return body;
  const annotations = fieldAt(body, 'metadata', 'annotations');
  return withMetadata(body, {
    annotations: { ...(isRecord(annotations) ? annotations : {}), [Annotation.lastApplied]: lastApplied },
  });
}

/** Omits empty annotations, because a server-side apply of an empty map would make us its owner. */
function serverSideBody(object: KubeObject): Fields {
  const { metadata } = object;
  return Object.keys(metadata.annotations ?? {}).length > 0
    ? object
    : { ...object, metadata: omit(metadata, 'annotations') };
}

export function creation(wanted: KubeObject, options: ApplyOptions): Write {
  const named = Boolean(wanted.metadata.name);
  const serverSide = options.serverSide && !options.replace;
  const lastApplied = named && !serverSide ? nextLastApplied(wanted, undefined) : undefined;
  // Apply server-side if that was asked for, or if the object is too large for the last-applied annotation.
  if (named && lastApplied === undefined && !options.replace)
    return { verb: 'apply', body: serverSideBody(wanted) };
  // In a custom resource a null may be a value, as in an Application's `valuesObject`.
  const body = mayBeBuiltIn(wanted.apiVersion) ? (withoutNulls(wanted) as Fields) : wanted;
  return { verb: 'create', body: withLastApplied(body, lastApplied) };
}

/** The three-way patch for a change, computed without the API server. Undefined means that nothing differs. */
export function localPatch({ target, live, options, shape, comparesStatus }: Change): Fields | undefined {
  const migrated = options.serverSide && !options.replace && !migratedEntries(live, options.migrateFrom);
  const applied = [migrated ? undefined : lastAppliedOf(live), serverAppliedPart(live)];
  const part = (object: Fields): Fields =>
    omit(object, 'apiVersion', 'kind', ...(comparesStatus ? [] : ['status']));
  const { name, namespace, annotations = {} } = live.metadata;
  const whole = shape === undefined ? withSharedLists(target, live, applied) : target;
  const wanted = withMetadata(part(whole), { name, namespace });
  return threeWayPatch({ applied, wanted, live: withMetadata(part(live), { annotations }) }, shape);
}

/** Whether our server-side apply already owns every field of the target, with the same value. */
function ownsAll({ target, live, shape }: Change): boolean {
  const owned = serverAppliedPart(live);
  if (owned === undefined) return false;
  const { apiVersion, kind, metadata } = target;
  const whole = withMetadata(
    { ...owned, apiVersion, kind },
    { name: metadata.name, namespace: metadata.namespace },
  );
  return threeWayPatch({ applied: [], wanted: serverSideBody(target), live: whole }, shape) === undefined;
}

/** The write that makes a change, given its `localPatch`. Undefined if no write is needed. */
export function update(change: Change, patch: Fields | undefined, dryRun: boolean): Write | undefined {
  const { wanted, target, live, options, shape } = change;
  const patchWrite = (body: Fields): Write => {
    if (shape !== undefined) return { verb: 'strategic', body };
    return storesNull(omit(body, 'metadata'), target)
      ? { verb: 'json', body: patchedFields(body, live, target) }
      : { verb: 'merge', body };
  };
  const lastApplied = options.serverSide && !options.replace ? undefined : nextLastApplied(wanted, live);
  if (options.replace)
    return {
      verb: 'replace',
      body: withLastApplied(withSharedLists(target, live, [lastAppliedOf(live)]), lastApplied),
    };
  if (lastApplied !== undefined) {
    const isUpToDate = lastApplied === live.metadata.annotations?.[Annotation.lastApplied];
    const body = isUpToDate ? patch : withLastApplied(patch ?? {}, lastApplied);
    return body && patchWrite(body);
  }
  const migration = migratedEntries(live, options.migrateFrom);
  // A dry run cannot migrate `managedFields`. Without the migration, a server-side apply would keep removed fields
  // and reject a changed port, so dry-run the patch instead.
  if (migration !== undefined && dryRun) return patch && patchWrite(patch);
  if (migration === undefined && patch === undefined && ownsAll(change)) return undefined;
  return { verb: 'apply', body: serverSideBody(target), migration };
}
