import { sourcesOf } from '../../model/target.ts';
import { labelsFor } from '../find/register.ts';
import { isError, isFault, type Problem, uniqueProblems, warningIn } from '../problem.ts';
import { type Rendered, renderApp, serverOf } from '../render-app.ts';
import { requireNames, type Selection, selects } from '../select.ts';
import { sourceNote } from '../checkout/source-notes.ts';
import { type Survey, surveyApps, type SurveyedApp } from '../find/survey.ts';
import type { Workspace } from '../workspace.ts';
import { addedApp, type AppChange, changedApp, missingPrerequisites, removedApp } from './app-change.ts';
import { blame } from './blame.ts';
import { findingProblems } from './finding-problems.ts';
import { createReach, type Edits, type Reach, type Sides } from './reach.ts';
import { keyOf, keyText } from '../../model/object.ts';

export interface Comparison {
  readonly apps: readonly AppChange[];
  readonly unchanged: number;
  /** Includes those that only say what could not be checked on this machine. */
  readonly problems: readonly Problem[];
}

export interface Change {
  readonly workspaces: Sides<Workspace>;
  readonly edits: Edits;
  /** The base, as the user named it. */
  readonly ref: string;
}

interface Verdict {
  /**
   * `from` is the app's cluster at the base. `wanted` lists each resource that it renders now, with its cluster.
   */
  readonly from?: string;
  readonly wanted?: readonly string[];
  readonly change?: AppChange | 'none';
  readonly problems: readonly Problem[];
}

/**
 * Finds the apps of both sides. Only parent apps are rendered, and one that the change does not affect is
 * rendered once for both sides.
 */
async function findApps({ workspaces }: Change, reach: Reach, recursive?: boolean): Promise<Sides<Survey>> {
  const shared = new Map<string, Promise<Rendered>>();
  const surveyOf = (side: keyof Sides<unknown>): Promise<Survey> =>
    surveyApps(workspaces[side], {
      recursive,
      shouldRender: () => false,
      render(workspace, app, reads = []) {
        if (reach.touches(app.object, reads)) return renderApp(workspace, app, reads);
        const key = reach.renderKeyOf(app.object, side);
        const rendered = shared.get(key) ?? renderApp(workspace, app, reads);
        shared.set(key, rendered);
        return rendered;
      },
    });
  return { head: await surveyOf('head'), base: await surveyOf('base') };
}

/** Warns if files were edited under a source's path, but the source is not read from the working tree. */
async function notesOn(app: SurveyedApp, workspace: Workspace, reach: Reach): Promise<Problem[]> {
  const unread = sourcesOf(app.object.spec).filter(
    (source) => !app.reads.some((read) => read.source === source),
  );
  const notes = await Promise.all(
    unread.filter(reach.hasEditsAt).map((source) => sourceNote(workspace, source)),
  );
  return notes.flatMap((note) => (note === undefined ? [] : [warningIn(app, note, ['spec'])]));
}

async function compareApp(
  name: string,
  apps: Partial<Sides<SurveyedApp>>,
  { workspaces, edits, ref }: Change,
  reach: Reach,
): Promise<Verdict> {
  if (apps.base !== undefined && apps.head !== undefined) {
    const { object, reads, isParent } = apps.head;
    if (
      reach.renderKeyOf(apps.base.object, 'base') === reach.renderKeyOf(object, 'head') &&
      !reach.touches(object, reads)
    ) {
      // If a parent app cannot be rendered here, the change may affect its children, so it cannot count as
      // unchanged.
      const lacks = isParent && edits.files.length > 0 ? missingPrerequisites(apps.head) : [];
      return {
        change: lacks.length > 0 ? undefined : 'none',
        problems: [...lacks, ...(await notesOn(apps.head, workspaces.head, reach))],
      };
    }
  }
  const rendered = async (side: keyof Sides<unknown>): Promise<SurveyedApp | undefined> => {
    const app = apps[side];
    return app === undefined || app.isParent
      ? app
      : { ...app, ...(await renderApp(workspaces[side], app, app.reads)) };
  };
  const [base, head] = await Promise.all([rendered('base'), rendered('head')]);
  const from = base && serverOf(base.object, workspaces.base);
  if (head === undefined)
    return { change: base && removedApp(name, base), problems: base ? missingPrerequisites(base) : [], from };
  const to = serverOf(head.object, workspaces.head);
  const wanted = (head.manifests ?? []).map((object) => `${to} ${keyText(keyOf(object))}`);
  const problems = blame(base?.problems ?? [], head.problems, ref);
  if (base === undefined)
    return { change: problems.some(isFault) ? undefined : addedApp(name, head), problems, wanted };
  if (head.manifests === undefined) return { problems };
  if (missingPrerequisites(base).length > 0)
    return { problems: [...problems, ...missingPrerequisites(base)] };
  return { change: (await changedApp(name, workspaces, { base, head })) ?? 'none', problems, from, wanted };
}

/** The changes, leaving out the deletion of any resource that another app now renders. */
function changesOf(verdicts: readonly Verdict[]): AppChange[] {
  const wanted = new Set(verdicts.flatMap((verdict) => verdict.wanted ?? []));
  return verdicts.flatMap(({ change, from }) =>
    typeof change === 'object'
      ? [{ ...change, deletions: change.deletions?.filter((key) => !wanted.has(`${from} ${keyText(key)}`)) }]
      : [],
  );
}

export async function compareApps(
  change: Change,
  selection: Selection,
): Promise<Comparison & { readonly found: number }> {
  const reach = createReach(change.workspaces, change.edits);
  const { base, head } = await findApps(change, reach, selection.recursive);
  const problems = await findingProblems({ base, head }, reach, change);
  const everyApp = [...head.apps, ...base.apps];
  if (!head.problems.some(isError))
    requireNames(
      selection.app ?? [],
      everyApp.map(({ object }) => object),
      'either version',
    );

  const labelOf = labelsFor(base.apps, head.apps);
  const [olds, nexts] = [base, head].map(({ apps }) => new Map(apps.map((app) => [labelOf(app), app])));
  // An app that is missing because of an error must not be shown as removed.
  const mayBeHidden = ({ makers }: SurveyedApp): boolean =>
    problems.some(isFault) ||
    makers.some(
      (maker) => head.failedSets.has(maker) || (head.incomplete.has(maker) && !base.incomplete.has(maker)),
    );
  const isSelected = selects(selection);
  const isShown = (app: SurveyedApp): boolean =>
    isSelected(app.object) && (nexts?.has(labelOf(app)) === true || !mayBeHidden(app));
  const names = [...new Set(everyApp.filter(isShown).map(labelOf))].toSorted();
  const verdicts = await Promise.all(
    names.map((name) => compareApp(name, { base: olds?.get(name), head: nexts?.get(name) }, change, reach)),
  );
  // Report the errors of unselected parents too: they may prevent a selected app from being found.
  const ofParents = head.apps
    .filter((app) => app.isParent && !isSelected(app.object))
    .flatMap((app) =>
      blame(olds?.get(labelOf(app))?.problems ?? [], app.problems, change.ref).filter(isError),
    );
  return {
    apps: changesOf(verdicts),
    unchanged: verdicts.filter((verdict) => verdict.change === 'none').length,
    problems: uniqueProblems([...problems, ...ofParents, ...verdicts.flatMap((verdict) => verdict.problems)]),
    found: everyApp.length + base.sets.length + head.sets.length,
  };
}
