import { normalizeRepoUrl } from '../../../formats/repo-url.ts';
import { hideUrlCredentials } from '../../../messages/errors.ts';
import type { Application } from '../../../model/application.ts';
import { keyOf, keyText, type KubeObject } from '../../../model/object.ts';
import type { Source } from '../../../model/source.ts';
import { sourcesOf, statusMatchesSpec } from '../../../model/target.ts';
import { stagesOf } from '../../finalize/rules/stages.ts';
import type { Objection } from './types.ts';

// These rules detect renamed apps. A newcomer is an app created by the same change that removes another app, so it
// may be that app's successor: the same app under a new name.

/** How long a deletion waits for a newcomer's first comparison. After that, a person must confirm the deletion. */
const COMPARED_WITHIN_MS = 120_000;

export function repositoryOf({ repoURL }: Source): string {
  return normalizeRepoUrl(hideUrlCredentials(repoURL));
}

/** Where a source's manifests come from, whatever the revision. */
export function locationOf(source: Source): string {
  const folders = (source.path ?? '').split('/').filter((name) => name !== '' && name !== '.');
  return [repositoryOf(source), source.chart ?? '', ...folders].join(' ');
}

/**
 * Whether an object was created after the app's last successful sync or, if there was none, during the current sync.
 */
export function isNewTo({ status }: Application, { metadata }: Pick<KubeObject, 'metadata'>): boolean {
  const deployedAt = status?.history?.at(-1)?.deployedAt;
  const madeMs = Date.parse(metadata.creationTimestamp ?? '');
  return deployedAt
    ? madeMs > Date.parse(deployedAt)
    : madeMs >= Date.parse(status?.operationState?.startedAt ?? '');
}

/** The keys (as `keyText`) of the manifests that had no live object at the app's last comparison. */
export function addedBy({ status }: Application, manifests: readonly KubeObject[]): string[] {
  const live = new Set(status?.resources?.filter(({ health }) => health?.status !== 'Missing').map(keyText));
  return manifests.map((object) => keyText(keyOf(object))).filter((id) => !live.has(id));
}

export function sharesDestination(
  { spec: { destination: a } }: Application,
  { spec: { destination: b } }: Application,
): boolean {
  const differs = (field: 'server' | 'name'): boolean =>
    Boolean(a[field] && b[field] && a[field] !== b[field]);
  return a.namespace === b.namespace && !differs('server') && !differs('name');
}

/** Whether two apps share a source, or have a resource of the same kind and name in any namespace. */
function resembles(old: Application, newcomer: Application): boolean {
  const traits = ({ spec, status }: Application): string[] => [
    ...sourcesOf(spec).flatMap((source) => (source.ref && !source.path ? [] : locationOf(source))),
    ...(status?.resources ?? []).map((entry) => keyText({ ...entry, namespace: '' })),
  ];
  const known = new Set(traits(old));
  return traits(newcomer).some((trait) => known.has(trait));
}

/** Whether a newcomer resembles the old app and has the same destination. */
export function hasSuccessor(old: Application, newcomers: readonly Application[]): boolean {
  return newcomers.some((newcomer) => sharesDestination(old, newcomer) && resembles(old, newcomer));
}

/** A reason to ask before deleting an app's data: a newcomer resembles the app, so this may be a rename or a move. */
export function renameDoubt(old: Application, newcomers: readonly Application[]): string | undefined {
  const alike = newcomers.find((newcomer) => resembles(old, newcomer));
  return (
    alike &&
    `the new Application ${alike.metadata.name} looks like its successor but does not take over that data`
  );
}

/**
 * Delays an app's deletion until its possible successors have been compared. Before that, it is not known which
 * resources they take over.
 */
export function awaitsSuccessor(
  old: Application,
  newcomers: readonly Application[],
  { holdsData, nowMs }: { readonly holdsData: boolean; readonly nowMs: number },
): Objection | undefined {
  const candidates = newcomers.filter((newcomer) => holdsData || sharesDestination(old, newcomer));
  // An app that another ApplicationSet has not created yet has no creation time, so it is never overdue.
  const isOverdue = ({ metadata }: Application): boolean =>
    nowMs - Date.parse(metadata.creationTimestamp ?? '') >= COMPARED_WITHIN_MS;
  const pending = candidates.find((app) => !statusMatchesSpec(app) && !isOverdue(app));
  const about = ({ metadata }: Application): string => `the new Application ${metadata.name} may replace it`;
  if (pending)
    return { kind: 'wait', reason: 'successor', message: `${about(pending)}, and has not been compared yet` };
  const broken = candidates.find((app) => !statusMatchesSpec(app) || app.status?.sync?.status === 'Unknown');
  return broken && stagesOf(old).includes('cascade')
    ? { kind: 'confirm', reason: 'successor', message: `${about(broken)}, and cannot be compared` }
    : undefined;
}
