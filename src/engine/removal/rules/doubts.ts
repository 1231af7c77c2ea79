import { digestOf } from '../../../formats/digest.ts';
import type { Application } from '../../../model/application.ts';
import type { KubeObject } from '../../../model/object.ts';
import type { OperationState } from '../../../model/operation.ts';
import type { Source } from '../../../model/source.ts';
import { publicSource, sourcesOf, withoutEmpty } from '../../../model/target.ts';
import { recordOf } from '../../../state/app-record.ts';
import { restoresEarlier } from '../../../state/operation.ts';
import { locationOf } from './successors.ts';

/** Whether this is an automated sync (not a rollback) of an app that does not have `allowEmpty: true`. */
export function isUnattended({ spec }: Application, { operation }: OperationState): boolean {
  const mayEmpty = spec.syncPolicy?.automated?.allowEmpty === true;
  return operation.initiatedBy?.automated === true && !restoresEarlier(operation) && !mayEmpty;
}

/** A digest of the source fields that decide which files are read and how the rendered objects are named. */
export function sourceIdentity(source: Source): string {
  const { helm: { releaseName, valueFiles } = {}, kustomize, directory } = publicSource(source);
  const { namePrefix, nameSuffix } = kustomize ?? {};
  const { recurse, include, exclude } = directory ?? {};
  const fields = { releaseName, valueFiles, namePrefix, nameSuffix, recurse, include, exclude };
  return digestOf([locationOf(source), withoutEmpty(fields)]).slice(0, 8);
}

/** A reason to suspect that an object left the source because of a mistake in the spec, not because of a commit. */
export function sourceDoubt(app: Application, state: OperationState, live: KubeObject): string | undefined {
  if (!isUnattended(app, state)) return undefined;
  const last = app.status?.history?.at(-1);
  // The history alone is not enough. If a source moves with all its files, the app stays Synced and gets no history
  // entry, so only the app record has the new source.
  const known = [last && sourcesOf(last).map(sourceIdentity), recordOf(app).syncedSources].filter(
    (it) => it !== undefined,
  );
  if (known.length === 0) {
    const isOlder = (live.metadata.creationTimestamp ?? '') < (app.metadata.creationTimestamp ?? '');
    return isOlder ? 'an earlier Application with this name created it' : undefined;
  }
  const now = new Set(sourcesOf(state.syncResult).map(sourceIdentity));
  return now.size === 0 || known.some((sources) => sources.every((identity) => now.has(identity)))
    ? undefined
    : "no commit removed it: the app's spec now points at other files or another Helm release";
}
