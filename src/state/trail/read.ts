import { promisify } from 'node:util';
import { gunzip } from 'node:zlib';
import { textAt } from '../../formats/fields.ts';
import { isForbidden } from '../../kube/errors.ts';
import { Kind } from '../../kube/kinds.ts';
import { InputError } from '../../messages/errors.ts';
import type { AuditEntry } from '../../model/event.ts';
import type { KubeObject } from '../../model/object.ts';
import type { StateAccess } from '../access.ts';
import { HEAD, type Index, type Part, partName, TRAIL_LABEL } from './layout.ts';

export type TrailAccess = Pick<StateAccess, 'home' | 'namespace'>;

export interface Head {
  readonly object: KubeObject | undefined;
  readonly index: Index;
  /** One JSON entry a line. */
  readonly lines: string;
}

function damaged(name: string): InputError {
  return new InputError(
    `the audit trail's ConfigMap ${name} is damaged: restore it from a backup, or delete it`,
  );
}

export function getMap({ home, namespace }: TrailAccess, name: string): Promise<KubeObject | undefined> {
  return home.get({ ...Kind.configMap, namespace, name });
}

export function headOf(object: KubeObject | undefined): Head {
  try {
    const index = JSON.parse(textAt(object, 'data', 'index') || '{"moves":0,"parts":[]}') as Index;
    return { object, index: { ...index, parts: [...index.parts] }, lines: textAt(object, 'data', 'entries') };
  } catch {
    throw damaged(HEAD);
  }
}

/** If the head was deleted, rebuilds its index from the parts, so that only the head's own entries are lost. */
export async function readHead(access: TrailAccess): Promise<Head> {
  const head = headOf(await getMap(access, HEAD));
  if (head.object) return head;
  const { home, namespace } = access;
  const maps = await home
    .list(Kind.configMap, { namespace, labelSelector: TRAIL_LABEL })
    .catch((error: unknown) => {
      // A viewer may not list.
      if (isForbidden(error)) return [];
      throw error;
    });
  const parts = maps
    .filter(({ metadata }) => metadata.name !== HEAD)
    .map((map) => JSON.parse(textAt(map, 'data', 'part')) as Part)
    .toSorted((a, b) => a.number - b.number);
  return { ...head, index: { parts, moves: Math.max(-1, ...maps.map(moveOf)) + 1 } };
}

/** The number of the last move of the head's entries into this part. */
export function moveOf(part: KubeObject | undefined): number {
  return Number(textAt(part, 'data', 'move') || -1);
}

export function entriesIn(lines: string, name = HEAD): AuditEntry[] {
  try {
    return lines
      .split('\n')
      .filter(Boolean)
      .map((line) => JSON.parse(line) as AuditEntry);
  } catch {
    throw damaged(name);
  }
}

export function bytesOf(part: KubeObject | undefined): Buffer {
  return Buffer.from(textAt(part, 'binaryData', 'entries.gz'), 'base64');
}

/** Empty if the part is gone. */
export async function readPart(access: TrailAccess, part: Part): Promise<string> {
  const bytes = bytesOf(await getMap(access, partName(part)));
  if (bytes.length === 0) return '';
  const lines = await promisify(gunzip)(bytes).catch(() => Promise.reject(damaged(partName(part))));
  return lines.toString();
}
