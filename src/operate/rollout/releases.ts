import { generatorsRead } from '../../engine/rollout/changes.ts';
import { abortMark, controlsOf } from '../../engine/rollout/rules/controls.ts';
import { activeUndo, releaseName } from '../../engine/rollout/rules/release.ts';
import { type Release, stateOf } from '../../engine/rollout/rules/state.ts';
import { viewOf } from '../../engine/rollout/rules/view.ts';
import type { StepContext } from '../../engine/context.ts';
import { appsOwnedBy } from '../../engine/sets/rules/ownership.ts';
import { inputsAt } from '../../engine/source/inputs.ts';
import { Kind } from '../../kube/kinds.ts';
import { InputError } from '../../messages/errors.ts';
import { shortRevisions } from '../../messages/phrases.ts';
import type { Application } from '../../model/application.ts';
import type { ApplicationSet } from '../../model/applicationset.ts';
import { revisionsOf, sourcesOf } from '../../model/target.ts';
import { asApplication } from '../../state/applications.ts';
import type { Installation } from '../installation.ts';
import { withLocalEngine } from '../local/engine.ts';
import { findRevision, type FoundRevision, hasRevision } from '../wait/revision-finder.ts';

/** The set's apps that a rollout step selects. */
export async function stagedApps({ client }: Installation, set: ApplicationSet): Promise<Application[]> {
  const { unselected } = viewOf(set);
  const near = await client.list(Kind.application, { namespace: set.metadata.namespace });
  return appsOwnedBy(set, near.map(asApplication)).filter(
    ({ metadata }) => !unselected.includes(metadata.name),
  );
}

/** Whether the apps and the generators have the same inputs at two commits of a repository. */
async function haveSameInputs(
  context: StepContext,
  { set, apps }: { readonly set: ApplicationSet; readonly apps: readonly Application[] },
  { commit, ...request }: FoundRevision['places'][number],
  other: string,
): Promise<boolean> {
  const changed = await context.renderer
    .changedFiles({ ...request, from: other, to: commit })
    .catch(() => undefined);
  if (changed === undefined || generatorsRead(set, request.repoURL, changed)) return false;
  for (const app of apps) {
    const [sources, seen] = [sourcesOf(app.spec), revisionsOf(app.status?.sync)];
    const at = (revision: string): Promise<string> =>
      inputsAt(context, app, {
        sources,
        revisions: sources.map(({ repoURL }, index) =>
          repoURL === request.repoURL ? revision : (seen[index] ?? ''),
        ),
      });
    if ((await at(commit)) !== (await at(other))) return false;
  }
  return true;
}

/**
 * Finds the in-progress release that a commit belongs to, and returns its run. Any commit with the same inputs
 * as the release belongs to it.
 */
export async function runOfRevision(
  installation: Installation,
  set: ApplicationSet,
  wanted: string,
): Promise<string> {
  const releases = stateOf(set)?.releases ?? [];
  const open = releases.filter(({ completedAt, dropped, undoes }) => !completedAt && !dropped && !undoes);
  const names = ({ revisions, latest }: Release): boolean => hasRevision([...revisions, ...latest], wanted);
  const search = async (context: StepContext): Promise<Release | undefined> => {
    const apps = await stagedApps(installation, set);
    const { places, unreachable } = await findRevision(context, apps, wanted, installation.signal);
    if (places.length === 0 && unreachable)
      throw new InputError(`cannot tell which release ${wanted} belongs to: ${unreachable}`);
    for (const release of open)
      for (const place of places)
        for (const other of release.revisions)
          if (await haveSameInputs(context, { set, apps }, place, other)) return release;
    return undefined;
  };
  if (open.length === 0) throw new InputError(`${set.metadata.name} is not rolling out anything`);
  const found =
    open.find(names) ??
    (await withLocalEngine({ ...installation.home, namespace: installation.namespace }, search));
  if (found) return found.run;
  const shown = open.map(({ revisions }) => shortRevisions(revisions.slice(0, 3))).join(' and ');
  throw new InputError(`${set.metadata.name} is rolling out ${shown}, not ${wanted}`);
}

export type Fate =
  { readonly kind: 'live' | 'under way' } | { readonly kind: 'failed'; readonly why: string };

/** The state of a commit in a rollout. It is live once every step has a release that includes it. */
export async function fateOf(set: ApplicationSet, isIn: FoundRevision['isIn']): Promise<Fate> {
  const { releases = [], steps = [] } = stateOf(set) ?? {};
  const { aborted } = controlsOf(set);
  const including: Release[] = [];
  for (const release of releases)
    if (await isIn([...release.revisions, ...release.latest])) including.push(release);
  const faultOf = (release: Release): string | undefined => {
    const failure = steps.find(
      ({ run, failure: some }) => run === release.run && some !== undefined,
    )?.failure;
    if (release.dropped === 'undone' || (!release.undoes && !release.completedAt && activeUndo(releases)))
      return 'was undone';
    if (!release.completedAt && aborted.includes(abortMark(set, release))) return 'was aborted';
    return (failure && `has failed at ${failure}`) ?? (release.dropped && 'has failed');
  };
  const last = including.find(({ run }) => run === steps.at(-1)?.has?.run);
  if (last?.completedAt && faultOf(last) === undefined) return { kind: 'live' };
  const newest = including.at(-1);
  const isOver = (release: Release): boolean =>
    faultOf(release) !== undefined || release.completedAt !== undefined;
  const why = newest && including.every(isOver) ? faultOf(newest) : undefined;
  return newest && why !== undefined
    ? { kind: 'failed', why: `${releaseName(newest)} ${why}` }
    : { kind: 'under way' };
}
