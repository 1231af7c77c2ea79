import { isAlreadyExists, isConflict, isNotFound, KubeError } from '../kube/errors.ts';
import { type KubeObject, versionedKeyOf } from '../model/object.ts';
import { withMetadata, type Write } from './plan.ts';
import type { ApplyRequest } from './types.ts';

const MAX_TRIES = 8;
/**
 * A resourceVersion that no object has and that a create ignores. It makes a server-side apply fail unless it
 * creates.
 */
const NO_SUCH_VERSION = '1';

export interface Sent {
  readonly object: KubeObject;
  readonly warnings: readonly string[];
}

function preconditionsOn(live: KubeObject): { uid?: string; resourceVersion?: string } {
  return { uid: live.metadata.uid, resourceVersion: live.metadata.resourceVersion };
}

function jsonPatchOf(fields: Write['body']): object[] {
  return Object.entries(fields).map(([key, value]) => {
    const path = `/${key.replaceAll('~', '~0').replaceAll('/', '~1')}`;
    return value === undefined ? { op: 'remove', path } : { op: 'add', path, value };
  });
}

export function takesDryRun({ client, wanted }: ApplyRequest): Promise<boolean> {
  return client.takesDryRun(versionedKeyOf(wanted));
}

/** Sends a write, with the UID and resourceVersion of `request.live` as preconditions. */
export async function send(request: ApplyRequest, write: Write, dryRun: boolean): Promise<Sent> {
  const { client, wanted } = request;
  const { verb, migration } = write;
  const warnings: string[] = [];
  const options = {
    dryRun,
    fieldValidation: request.options.validate ? 'Warn' : 'Ignore',
    force: verb === 'apply',
    onWarning: (warning: string): void => void warnings.push(warning),
  } as const;
  if (verb === 'create') return { object: await client.create(write.body as KubeObject, options), warnings };
  let { live } = request;
  if (live !== undefined && migration !== undefined) {
    const metadata = { ...preconditionsOn(live), managedFields: migration };
    live = await client.patch(versionedKeyOf(wanted), 'merge', { metadata }, { dryRun });
  }
  const body = withMetadata(write.body, live ? preconditionsOn(live) : { resourceVersion: NO_SUCH_VERSION });
  const object = await (verb === 'replace'
    ? client.replace(body as KubeObject, options)
    : client.patch(versionedKeyOf(wanted), verb, verb === 'json' ? jsonPatchOf(body) : body, options));
  return { object, warnings };
}

/** Whether an error means that the object was changed, created or deleted since `request.live` was read. */
export function isStale(error: unknown, { live, wanted }: ApplyRequest): boolean {
  if (!wanted.metadata.name) return false;
  if (isConflict(error) || isAlreadyExists(error)) return true;
  const otherUid = error instanceof KubeError && error.causes.some(({ field }) => field === 'metadata.uid');
  return live !== undefined && (isNotFound(error) || otherUid);
}

/** Runs a step. If the object has changed meanwhile, reads it again and retries. */
export async function onCurrent<Result>(
  first: ApplyRequest,
  step: (request: ApplyRequest) => Promise<Result>,
): Promise<Result> {
  let request = first;
  for (let tries = 1; ; tries++) {
    try {
      return await step(request);
    } catch (error) {
      if (tries === MAX_TRIES || !isStale(error, request)) throw error;
      request = { ...request, live: await request.client.get(versionedKeyOf(request.wanted)) };
    }
  }
}
