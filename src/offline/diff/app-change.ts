import { hideUrlCredentials } from '../../messages/errors.ts';
import { isFault, type Problem } from '../problem.ts';
import { serverOf } from '../render-app.ts';
import type { SurveyedApp } from '../find/survey.ts';
import type { Workspace } from '../workspace.ts';
import { cascades, deletedWith, type Deletion, prunedBy } from './deletions.ts';
import type { Sides } from './reach.ts';
import { type Change, compareResources, type ResourceChange } from './resources.ts';
import { stableChanges } from './stable-changes.ts';

export interface AppChange {
  readonly name: string;
  readonly change: Change;
  /** Remarks on things that the resource diffs do not show. */
  readonly notes: readonly string[];
  readonly resources: readonly ResourceChange[];
  /** The removed resources that the controller would actually delete. */
  readonly deletions?: readonly Deletion[];
}

const NOT_RENDERED = 'its resources are not shown: it could not be rendered here';
const LEFT_BEHIND = 'its resources on the old cluster stay there';

export function addedApp(name: string, { manifests }: SurveyedApp): AppChange {
  const notes = manifests === undefined ? [NOT_RENDERED] : [];
  return { name, change: 'added', notes, resources: compareResources([], manifests ?? []), deletions: [] };
}

export function removedApp(name: string, { manifests, object }: SurveyedApp): AppChange {
  const unknown = cascades(object) ? `${NOT_RENDERED}, and they are deleted with it` : NOT_RENDERED;
  const resources = compareResources(manifests ?? [], []);
  return {
    name,
    change: 'removed',
    notes: manifests === undefined ? [unknown] : [],
    resources,
    deletions: deletedWith(object, manifests ?? []),
  };
}

/**
 * Compares an app that exists on both sides and renders in the working tree. Undefined if it deploys the same
 * resources.
 */
export async function changedApp(
  name: string,
  workspaces: Sides<Workspace>,
  apps: Sides<SurveyedApp>,
): Promise<AppChange | undefined> {
  const { base, head } = apps;
  const [from, to] = [serverOf(base.object, workspaces.base), serverOf(head.object, workspaces.head)];
  const changes = await stableChanges(workspaces, apps);
  const resources = from === to ? changes : changes.filter(({ change }) => change !== 'removed');
  const notes = [
    ...(from === to ? [] : [hideUrlCredentials(`moves from cluster ${from} to ${to}; ${LEFT_BEHIND}`)]),
    ...(base.manifests === undefined
      ? ['did not render at the base, so all its resources show as added']
      : []),
  ];
  if (resources.length + notes.length === 0) return undefined;
  const deletions = from === to ? prunedBy(head.object, base.manifests ?? [], head.manifests ?? []) : [];
  return { name, change: 'changed', notes, resources, deletions };
}

/** The problems that come from something missing on this machine. Empty if the app also has a real error. */
export function missingPrerequisites({ problems }: SurveyedApp): Problem[] {
  return problems.some(isFault) ? [] : problems.filter(({ need }) => need !== undefined);
}
