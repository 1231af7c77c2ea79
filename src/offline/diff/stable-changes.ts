import { isDeepStrictEqual } from 'node:util';
import type { KubeObject } from '../../model/object.ts';
import { renderApp } from '../render-app.ts';
import type { SurveyedApp } from '../find/survey.ts';
import type { Workspace } from '../workspace.ts';
import type { Sides } from './reach.ts';
import { compareResources, type ResourceChange, withoutRandomValues } from './resources.ts';

function mayBeRandom({ reproducible, sourceTypes }: SurveyedApp): boolean {
  return reproducible !== true || sourceTypes?.includes('Plugin') === true;
}

/** The changes of an app that both sides rendered, ignoring values that differ on every rendering. */
export async function stableChanges(
  workspaces: Sides<Workspace>,
  apps: Sides<SurveyedApp>,
): Promise<ResourceChange[]> {
  const [before, after] = [apps.base.manifests ?? [], apps.head.manifests ?? []];
  const again = async (side: keyof Sides<unknown>): Promise<readonly KubeObject[]> =>
    (await renderApp(workspaces[side], apps[side])).manifests ?? [];
  const isSettled = (changes: ResourceChange[]): boolean =>
    changes.every(({ change }) => change !== 'changed');
  const plain = compareResources(before, after);
  if (isSettled(plain) || !mayBeRandom(apps.head)) return plain;
  const nexts = [await again('head')];
  if (isDeepStrictEqual(nexts[0], after)) return plain;
  const olds = [await again('base')];
  const masked = (): ResourceChange[] =>
    compareResources(withoutRandomValues(before, olds), withoutRandomValues(after, nexts));
  const changes = masked();
  if (isSettled(changes)) return changes;
  // Two random strings may start or end alike by chance. Three rarely do, so render once more.
  const [old, next] = await Promise.all([again('base'), again('head')]);
  olds.push(old);
  nexts.push(next);
  return masked();
}
