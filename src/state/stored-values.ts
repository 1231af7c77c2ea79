import { createHash } from 'node:crypto';
import { promisify } from 'node:util';
import { gunzip, gzip } from 'node:zlib';
import { textAt } from '../formats/fields.ts';
import { fromJson, toJson } from '../formats/json.ts';
import { isAlreadyExists } from '../kube/errors.ts';
import { Kind } from '../kube/kinds.ts';
import type { KubeObject } from '../model/object.ts';
import { orBackoff, type StateAccess } from './access.ts';
import { appSecret } from './app-secrets.ts';
import type { AppRef } from './applications.ts';

// Plans and renderings are stored as gzipped JSON in a "head" Secret. Data that does not fit goes into
// further "part" Secrets. Those are written first, so that a head never refers to a missing part.

/** A Secret holds 1 MiB. */
const PART_BYTES = 900_000;
const DIGEST = 'tiphys.io/digest';
const PARTS = 'tiphys.io/parts';
const NAME = /^tiphys-(rendering|plan)-([0-9a-f-]{36})-(\w+)(\..+)?$/;

export interface ValueName {
  readonly app: AppRef;
  readonly kind: 'rendering' | 'plan';
  readonly id: string;
}

export interface Stored<Value> {
  readonly digest: string;
  readonly value: Value;
}

function headName({ kind, app, id }: ValueName): string {
  return `tiphys-${kind}-${app.uid}-${id}`;
}

/** Parses a Secret's name into the stored value that it belongs to, if any. */
export function valueIn({
  metadata,
}: KubeObject): { kind: string; uid: string; id: string; isHead: boolean } | undefined {
  const [, kind, uid = '', id = '', part] = NAME.exec(metadata.name) ?? [];
  return kind === undefined ? undefined : { kind, uid, id, isHead: part === undefined };
}

function hash(bytes: Buffer | string): string {
  return createHash('sha256').update(bytes).digest('hex').slice(0, 32);
}

/** Caches a value under its content digest, in this worker's memory only. */
export function rememberValue<Value extends object>({ memos }: StateAccess, value: Value): Stored<Value> {
  const text = toJson(value);
  const digest = hash(text);
  memos.storedValues.set(digest, value, { size: text.length });
  return { digest, value };
}

export function recallValue<Value>({ memos }: StateAccess, digest: string): Stored<Value> | undefined {
  const value = memos.storedValues.get(digest) as Value | undefined;
  return value === undefined ? undefined : { digest, value };
}

async function readHead({ home, namespace }: StateAccess, name: ValueName): Promise<KubeObject | undefined> {
  const fieldSelector = `metadata.name=${headName(name)}`;
  return (await home.list(Kind.secret, { namespace, fieldSelector, metadataOnly: true }))[0];
}

async function readValue<Value extends object>(
  access: StateAccess,
  { metadata: { name, annotations = {} } }: KubeObject,
): Promise<Stored<Value> | undefined> {
  const digest = annotations[DIGEST] ?? '';
  const known = recallValue<Value>(access, digest);
  if (known) return known;
  const parts: Buffer[] = [];
  for (const part of [name, ...(annotations[PARTS]?.split(',') ?? [])]) {
    const secret = await access.home.get({ ...Kind.secret, namespace: access.namespace, name: part });
    parts.push(Buffer.from(textAt(secret, 'data', 'gzip'), 'base64'));
  }
  const bytes = await promisify(gunzip)(Buffer.concat(parts)).catch(() => undefined);
  return bytes && hash(bytes) === digest
    ? rememberValue(access, fromJson(bytes.toString()) as Value)
    : undefined;
}

/** Loads a stored value. Returns undefined if it does not exist or is damaged. */
export function loadValue<Value extends object>(
  access: StateAccess,
  name: ValueName,
): Promise<Stored<Value> | undefined> {
  return orBackoff(`read the Secret ${access.namespace}/${headName(name)}`, async () => {
    const head = await readHead(access, name);
    return head && readValue<Value>(access, head);
  });
}

async function createUnlessThere({ home }: StateAccess, secret: KubeObject): Promise<boolean> {
  try {
    await home.create(secret);
    return true;
  } catch (error) {
    if (isAlreadyExists(error)) return false;
    throw error;
  }
}

async function writeParts(access: StateAccess, name: ValueName, stored: Stored<object>): Promise<KubeObject> {
  const bytes = await promisify(gzip)(toJson(stored.value));
  const dataAt = (start: number): Record<string, string> => ({
    gzip: bytes.subarray(start, start + PART_BYTES).toString('base64'),
  });
  const parts: string[] = [];
  for (let start = PART_BYTES; start < bytes.length; start += PART_BYTES) {
    const data = dataAt(start);
    const part = `${headName(name)}.${hash(toJson(data))}`;
    await createUnlessThere(access, appSecret(access, name.app, part, data));
    parts.push(part);
  }
  const head = appSecret(access, name.app, headName(name), dataAt(0));
  const annotations = { [DIGEST]: stored.digest, ...(parts.length > 0 && { [PARTS]: parts.join() }) };
  return { ...head, metadata: { ...head.metadata, annotations } };
}

/** Stores a value, and returns the one that all workers will use. The first writer wins, unless `replace` is set. */
export function storeValue<Value extends object>(
  access: StateAccess,
  name: ValueName,
  value: Value,
  { replace = false } = {},
): Promise<Stored<Value>> {
  return orBackoff(`write the Secret ${access.namespace}/${headName(name)}`, async () => {
    const stored = rememberValue(access, value);
    const head = await writeParts(access, name, stored);
    while (!(await createUnlessThere(access, head))) {
      const earlier = await readHead(access, name);
      if (earlier === undefined) continue;
      const winner = replace ? undefined : await readValue<Value>(access, earlier);
      if (winner) return winner;
      const { resourceVersion } = earlier.metadata;
      await access.home.replace({ ...head, metadata: { ...head.metadata, resourceVersion } });
      for (const part of earlier.metadata.annotations?.[PARTS]?.split(',') ?? []) {
        if (!head.metadata.annotations?.[PARTS]?.includes(part))
          await access.home.delete({ ...Kind.secret, namespace: access.namespace, name: part });
      }
      break;
    }
    return stored;
  });
}
