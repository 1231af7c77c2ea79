import { validateRollout } from '../../engine/rollout/rules/validate.ts';
import type { Application } from '../../model/application.ts';
import type { KubeObject } from '../../model/object.ts';
import { parseSettings } from '../../state/settings/parse.ts';
import { sourcesOf } from '../../model/target.ts';
import { isSettingsMap, settingsData } from '../config/config.ts';
import type { Expanded } from '../find/expand-set.ts';
import { asGuess } from '../find/standalone.ts';
import {
  type Defined,
  describeProblem,
  errorIn,
  isFault,
  type Problem,
  problemOf,
  uniqueProblems,
  warningIn,
} from '../problem.ts';
import { sourceNote } from '../checkout/source-notes.ts';
import { type Survey, surveyApps, type SurveyedApp } from '../find/survey.ts';
import type { Workspace } from '../workspace.ts';
import { applicationProblems } from './application.ts';
import { claimProblems } from './claims.ts';
import { dependencyProblems } from './dependencies.ts';
import { notificationProblems } from './notifications.ts';
import { projectProblems } from './project.ts';
import { createRevisionCheck } from './revisions.ts';

export interface ValidateOptions {
  readonly recursive?: boolean;
  /** Which apps to render, to check their resources too. */
  readonly render: 'none' | 'local' | 'all';
}

function rolloutProblems({ set, applications, problems }: Expanded): Problem[] {
  // A step may look empty only because a generator failed.
  return validateRollout(
    set.object,
    applications.map(({ object }) => object),
  )
    .filter(({ kind }) => kind !== 'emptyStep' || problems.length === 0)
    .map(({ kind, severity, message }) => ({
      ...errorIn(set, message, kind === 'annotation' ? ['metadata', 'annotations'] : ['spec', 'strategy']),
      severity,
    }));
}

function settingsProblems(map: Defined<KubeObject>): Problem[] {
  const found = { value: map.object, origin: map.origin };
  if (!isSettingsMap(found)) return [];
  try {
    return parseSettings(settingsData(found)).unsupported.map(({ key, reason }) =>
      warningIn(map, `${key} is not honoured: ${reason}`, ['data', key]),
    );
  } catch (error) {
    return [problemOf(error)];
  }
}

async function isLocal(workspace: Workspace, app: Application): Promise<boolean> {
  const sources = sourcesOf(app.spec);
  if (workspace.flags.pluginDir === undefined && sources.some(({ plugin }) => plugin !== undefined))
    return false;
  return (await Promise.all(sources.map((source) => workspace.treeOf(source)))).every(
    (tree) => tree !== undefined,
  );
}

/** Why `--render local` skipped an app. */
async function notRendered(workspace: Workspace, app: SurveyedApp): Promise<Problem> {
  const sources = sourcesOf(app.object.spec);
  if (sources.some(({ plugin }) => plugin !== undefined) && workspace.flags.pluginDir === undefined)
    return { ...errorIn(app, 'it needs a plugin, and no plugin folder is set'), need: 'plugin' };
  const notes = await Promise.all(sources.map((source) => sourceNote(workspace, source)));
  const message =
    notes.find(Boolean) ?? 'a source is not in a local checkout, and only --render all fetches it';
  return { ...errorIn(app, message), need: 'network' };
}

export type AppVerdict = 'checked' | 'wrong' | 'unchecked';

export interface Validation {
  readonly survey: Survey;
  /** Without duplicates, sorted by file and line. */
  readonly problems: readonly Problem[];
  /** One for each app. */
  readonly outcomes: readonly AppVerdict[];
}

export async function validateAll(
  workspace: Workspace,
  { recursive, render }: ValidateOptions,
): Promise<Validation> {
  const shouldRender = async (app: Application): Promise<boolean> =>
    render === 'all' || (render === 'local' && (await isLocal(workspace, app)));
  const survey = await surveyApps(workspace, { recursive, shouldRender });
  const hasResources = survey.apps.some(({ manifests }) => manifests !== undefined);
  const checkResources = hasResources
    ? (await import('./resources.ts')).createResourceCheck(workspace, survey)
    : undefined;
  const checkRevisions = createRevisionCheck(workspace);
  const claims = claimProblems(workspace, survey.apps);
  const isComplete =
    survey.incomplete.size + survey.failedSets.size === 0 &&
    (render === 'none' || survey.apps.every(({ manifests }) => manifests));
  const strictly = (problem: Problem): Problem =>
    problem.failsValidation === true ? { ...problem, severity: 'error' } : problem;

  async function problemsOfApp(app: SurveyedApp): Promise<Problem[]> {
    const wasPassedOver = render === 'local' && app.manifests === undefined && app.problems.length === 0;
    const problems = [
      ...applicationProblems(workspace, app, isComplete),
      ...(await checkRevisions(app)),
      ...app.problems.filter(({ isNote }) => isNote !== true),
      ...(wasPassedOver ? [await notRendered(workspace, app)] : []),
      ...((await checkResources?.(app)) ?? []),
      ...(claims.get(app) ?? []),
    ].map((problem) => asGuess(strictly(problem), app.lacksValues));
    return problems.some(isFault) ? problems.filter(({ need }) => need === undefined) : problems;
  }

  const ofApps = await Promise.all(survey.apps.map(problemsOfApp));
  const problems = [
    ...survey.problems,
    ...survey.inventories.flatMap(({ unknownFields, projects, others }) => [
      ...unknownFields,
      ...projects.flatMap(projectProblems),
      ...others.flatMap(settingsProblems),
    ]),
    ...(await notificationProblems(
      survey.inventories.flatMap(({ applications, sets, projects, others }) => [
        ...applications,
        ...sets,
        ...projects,
        ...others,
      ]),
    )),
    ...survey.sets.flatMap(rolloutProblems),
    ...dependencyProblems(survey.apps, workspace.namespace),
  ].map(strictly);
  const blamed = new Set(problems.filter(isFault).map(({ name }) => name));
  const outcomes = ofApps.map((own, index): AppVerdict => {
    if (own.some(isFault) || blamed.has(survey.apps[index]?.object.metadata.name)) return 'wrong';
    return own.some(({ need }) => need !== undefined) ? 'unchecked' : 'checked';
  });
  const { compare } = new Intl.Collator('en', { numeric: true });
  const sorted = uniqueProblems([...problems, ...ofApps.flat()]).toSorted((a, b) =>
    compare(describeProblem(a), describeProblem(b)),
  );
  return { survey, problems: sorted, outcomes };
}
