import { createHash } from 'node:crypto';
import { promisify } from 'node:util';
import { gunzip } from 'node:zlib';
import { digestOf } from '../../formats/digest.ts';
import { textAt } from '../../formats/fields.ts';
import { fromJson } from '../../formats/json.ts';
import { Kind } from '../../kube/kinds.ts';
import { hideUrlCredentials } from '../../messages/errors.ts';
import { type KubeObject, secretText } from '../../model/object.ts';
import type { Source } from '../../model/source.ts';
import { withoutEmpty } from '../../model/target.ts';
import type { StateAccess } from '../../state/access.ts';
import type { AppRef } from '../../state/applications.ts';

// How release 0.1.0 stored an Application's state.

/** Entries of `status.operationState.operation.info`. */
export const INFO = {
  id: 'tiphys.io/operation',
  rendering: 'tiphys.io/rendering',
  request: 'tiphys.io/request',
  destination: 'tiphys.io/destination',
  /** `2i + 1` once wave `i` was applied, `2i + 2` once it was done. */
  progress: 'tiphys.io/progress',
  /** The same for the SyncFail waves. */
  failureProgress: 'tiphys.io/failure-progress',
  retryAt: 'tiphys.io/retry-at',
} as const;

export const ANNOTATIONS = {
  lastHealthy: 'status.tiphys.io/last-healthy',
  held: 'status.tiphys.io/held',
  deletionRendering: 'status.tiphys.io/deletion-rendering',
  rollout: 'status.tiphys.io/rollout',
  withdrawn: 'status.tiphys.io/rollout-withdrawn',
} as const;

export const SECRET_NAME = /^tiphys-(?:pin|sources)-/;
export const TERMINATED = 'Operation terminated';
/**
 * The prefix of the placeholder that replaced a source's Helm values in a status. A digest of the source follows it.
 */
export const WITHHELD = 'withheld by Tiphys, digest ';

export interface Pin {
  readonly manifests: readonly KubeObject[];
  readonly extraneous: readonly KubeObject[];
}

/** A source as release 0.1.0 wrote it in a status, with its Helm values withheld. */
export function shownSource(source: Source): Source {
  const shown = { ...source, repoURL: hideUrlCredentials(source.repoURL) };
  const { values, valuesObject, parameters, ...rest } = source.helm ?? {};
  if (!values && valuesObject === undefined && !parameters?.length) return shown;
  return { ...shown, helm: { ...rest, values: `${WITHHELD}${digestOf(withoutEmpty(shown))}` } };
}

/** The value that the `held` annotation had for these sources and revisions. */
export function heldDigest(sources: readonly Source[], revisions: readonly string[]): string {
  return digestOf([digestOf(sources.map((source) => withoutEmpty(shownSource(source)))), revisions]);
}

/** The sources, with their Helm values, that release 0.1.0 kept in a Secret for rollbacks. */
export async function keptSources({ home, namespace }: StateAccess, { uid }: AppRef): Promise<Source[]> {
  const secret = await home.get({ ...Kind.secret, namespace, name: `tiphys-sources-${uid}` });
  return Object.keys(secret?.['data'] ?? {}).flatMap(
    (key) => fromJson((secret && secretText(secret, key)) ?? '[]') as Source[],
  );
}

/** Reads the stored rendering (pin) of an operation or a deletion. Undefined if it is absent, incomplete or damaged. */
export async function readPin(
  { home, namespace }: StateAccess,
  { uid }: AppRef,
  digest: string,
): Promise<Pin | undefined> {
  const chunks: Buffer[] = [];
  for (let count = 1; chunks.length < count;) {
    const secret = await home.get({
      ...Kind.secret,
      namespace,
      name: `tiphys-pin-${uid}-${digest}-${chunks.length}`,
    });
    const chunk = await promisify(gunzip)(Buffer.from(textAt(secret, 'data', 'chunk'), 'base64')).catch(
      () => undefined,
    );
    if (secret === undefined || chunk === undefined) return undefined;
    chunks.push(chunk);
    count = Number(secretText(secret, 'count'));
  }
  const bytes = Buffer.concat(chunks);
  const isWhole = createHash('sha256').update(bytes).digest('hex').startsWith(digest);
  return isWhole ? (fromJson(bytes.toString()) as Pin) : undefined;
}
