import { readWindow } from '../../engine/project/rules/window-schedule.ts';
import { hideUrlCredentials } from '../../messages/errors.ts';
import { globProblem } from '../../formats/glob.ts';
import type { Project } from '../../model/project.ts';
import { type Defined, errorIn, type Problem } from '../problem.ts';

/** Reports patterns and sync windows that the controller could not parse. */
export function projectProblems(project: Defined<Project>): Problem[] {
  const { sourceRepos = [], destinations = [], syncWindows = [] } = project.object.spec;
  const badPatterns = (field: string, index: number, patterns: readonly (string | undefined)[]): Problem[] =>
    patterns.flatMap((pattern = '') => {
      const problem = globProblem(pattern);
      const message = `spec.${field}[${index}] has the bad pattern "${hideUrlCredentials(pattern)}": ${problem}`;
      return problem === undefined ? [] : [errorIn(project, message, ['spec', field, index])];
    });
  return [
    ...sourceRepos.flatMap((pattern, index) => badPatterns('sourceRepos', index, [pattern])),
    ...destinations.flatMap(({ server, name, namespace }, index) =>
      badPatterns('destinations', index, [server, name, namespace]),
    ),
    ...syncWindows.flatMap((window, index) => {
      const { applications = [], clusters = [], namespaces = [] } = window;
      const read = readWindow(window);
      return [
        ...('problem' in read
          ? [errorIn(project, `spec.syncWindows[${index}]: ${read.problem}`, ['spec', 'syncWindows', index])]
          : []),
        ...badPatterns('syncWindows', index, [...applications, ...clusters, ...namespaces]),
      ];
    }),
  ];
}
