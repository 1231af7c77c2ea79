import { isHook } from '../../engine/sync/rules/hooks.ts';
import { someOf } from '../../state/conditions.ts';
import { IN_CLUSTER } from '../../model/names.ts';
import { describeKey, keyOf, keyText, type KubeObject } from '../../model/object.ts';
import type { FoundApp } from '../find/register.ts';
import { errorIn, type Problem } from '../problem.ts';
import { serverOf } from '../render-app.ts';
import type { SurveyedApp } from '../find/survey.ts';
import type { Workspace } from '../workspace.ts';

/**
 * The roots of the installations that an app belongs to: its outermost parent apps, or built folders. None for a
 * standalone file.
 */
function rootsOf(app: FoundApp & { readonly isParent?: boolean }, seen = new Set<FoundApp>()): string[] {
  const parents = app.parents.filter((parent) => parent !== app && !seen.has(parent));
  if (parents.length > 0) return parents.flatMap((parent) => rootsOf(parent, new Set([...seen, app])));
  if (app.isBuilt) return [app.home];
  return app.isParent === true ? [`${app.home} ${app.instance}`] : [];
}

/**
 * Whether two apps may deploy to the same cluster. Each installation has its own `in-cluster`, so that depends
 * on whether they belong to one installation, which is assumed unless there is evidence against it.
 */
function mayShareCluster(
  one: SurveyedApp,
  other: SurveyedApp,
  server: string,
  namesakes: ReadonlySet<string>,
): boolean {
  if (one.instance === other.instance) return false;
  const [ours, theirs] = [rootsOf(one), rootsOf(other)];
  if (ours.some((root) => theirs.includes(root))) return true;
  if (namesakes.has([one.home, other.home].toSorted().join('\n'))) return false;
  return server !== IN_CLUSTER.server || ours.length + theirs.length === 0;
}

/** Pairs of `home`s that have an app of the same name, and so must be separate installations. */
function partedHomes(apps: readonly SurveyedApp[]): Set<string> {
  const homes = new Map<string, string[]>();
  const pairs = new Set<string>();
  for (const { instance, home } of apps) {
    for (const other of homes.get(instance) ?? []) pairs.add([home, other].toSorted().join('\n'));
    homes.set(instance, [...(homes.get(instance) ?? []), home]);
  }
  return pairs;
}

/**
 * Finds resources that two apps both deploy, and would fight over. Each pair of apps is reported once, on the
 * later app.
 */
export function claimProblems(
  workspace: Workspace,
  apps: readonly SurveyedApp[],
): Map<SurveyedApp, Problem[]> {
  const parted = partedHomes(apps);
  const claims = new Map<string, SurveyedApp[]>();
  const problems = new Map<SurveyedApp, Problem[]>();
  for (const app of apps) {
    const server = serverOf(app.object, workspace);
    const shared = new Map<SurveyedApp, KubeObject[]>();
    // Hooks and CRDs are skipped, because they do not stay marked as belonging to one app.
    for (const object of (app.manifests ?? []).filter(
      (each) => !isHook(each) && each.kind !== 'CustomResourceDefinition',
    )) {
      const key = `${server} ${keyText(keyOf(object))}`;
      const earlier = claims.get(key) ?? [];
      const rival = earlier.find((other) => mayShareCluster(other, app, server, parted));
      if (rival !== undefined) shared.set(rival, [...(shared.get(rival) ?? []), object]);
      claims.set(key, [...earlier, app]);
    }
    const report = ([rival, objects]: [SurveyedApp, KubeObject[]]): Problem => {
      const names = someOf(objects.map((object) => describeKey(keyOf(object))));
      return errorIn(
        app,
        `claims ${names}, as Application ${rival.instance} (${rival.origin.locate()}) does`,
      );
    };
    problems.set(app, [...shared].map(report));
  }
  return problems;
}
