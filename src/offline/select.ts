import { someOf } from '../state/conditions.ts';
import type { Application } from '../model/application.ts';
import { InputError } from '../messages/errors.ts';
import { matchGlob } from '../formats/glob.ts';
import { didYouMean } from '../messages/nearest.ts';
import { matchesSelector, parseSelector } from '../model/selector.ts';
import { type Survey, surveyApps } from './find/survey.ts';
import type { Workspace } from './workspace.ts';

export interface Selection {
  /** Names or globs. */
  readonly app?: readonly string[];
  readonly selector?: string;
  readonly recursive?: boolean;
}

const MOST_LISTED = 30;

export function isNamed({ metadata }: Application, pattern: string): boolean {
  return matchGlob(pattern, pattern.includes('/') ? `${metadata.namespace}/${metadata.name}` : metadata.name);
}

export function selects({ app: patterns, selector = '' }: Selection): (app: Application) => boolean {
  const labels = parseSelector(selector);
  return (app) =>
    (patterns?.some((pattern) => isNamed(app, pattern)) ?? true) &&
    (selector === '' || matchesSelector(labels, app.metadata.labels));
}

/** Renders the selected apps, and any parent app that may produce one. */
export function surveySelection(workspace: Workspace, selection: Selection): Promise<Survey> {
  const { recursive } = selection;
  const isSelected = selects(selection);
  return surveyApps(workspace, { recursive, shouldRender: isSelected });
}

export function unknownApp(name: string, apps: readonly Application[], place: string): InputError {
  const names = [...new Set(apps.map(({ metadata }) => metadata.name))];
  const there = names.length === 0 ? 'there are none' : `found: ${someOf(names, MOST_LISTED)}`;
  return new InputError(`no Application named "${name}" in ${place}${didYouMean(name, names)}; ${there}`);
}

/** Throws if a pattern matches no app. */
export function requireNames(patterns: readonly string[], apps: readonly Application[], place: string): void {
  const missing = patterns.find((pattern) => !apps.some((app) => isNamed(app, pattern)));
  if (missing !== undefined) throw unknownApp(missing, apps, place);
}
