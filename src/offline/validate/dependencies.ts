import { dependenciesOf, findCycle } from '../../engine/refresh/rules/dependencies.ts';
import { Annotation } from '../../model/names.ts';
import { didYouMean } from '../../messages/nearest.ts';
import { instanceName } from '../../model/tracking.ts';
import { errorIn, type Problem, warningIn } from '../problem.ts';
import type { SurveyedApp } from '../find/survey.ts';

const PATH = ['metadata', 'annotations', Annotation.dependsOn];

/**
 * Reports each cycle of `tiphys.io/depends-on` once. A dependency that is not among the files is only a warning,
 * since it may exist elsewhere.
 */
export function dependencyProblems(apps: readonly SurveyedApp[], namespace: string): Problem[] {
  const graph = new Map(
    apps.map(({ instance, object }) => [
      instance,
      dependenciesOf(object).map((app) => instanceName(app, namespace)),
    ]),
  );
  const next = (name: string): readonly string[] => graph.get(name) ?? [];
  const reported = new Set<string>();
  return apps.flatMap((app) => {
    const missing = next(app.instance)
      .filter((name) => !graph.has(name))
      .map((name) =>
        warningIn(
          app,
          `depends on "${name}", which is not among the files${didYouMean(name, graph.keys())}`,
          PATH,
        ),
      );
    const cycle = reported.has(app.instance) ? undefined : findCycle(app.instance, next);
    if (cycle === undefined) return missing;
    for (const name of cycle) reported.add(name);
    return [...missing, errorIn(app, `${Annotation.dependsOn} has a cycle: ${cycle.join(' -> ')}`, PATH)];
  });
}
