import type { ClusterInfo } from '../../../model/cluster.ts';
import { timestamp } from '../../../formats/duration.ts';
import { globProblem, matchGlob } from '../../../formats/glob.ts';
import type { Project, SyncWindow } from '../../../model/project.ts';
import { readWindow, type WindowSchedule } from './window-schedule.ts';

/** How many window openings and closings to look ahead. Overlapping openings can keep a window open forever. */
const MAX_EDGES = 8;

export interface WindowQuestion {
  readonly project: Project;
  readonly appName: string;
  readonly cluster: Pick<ClusterInfo, 'name' | 'server'>;
  readonly namespace: string;
  readonly manual: boolean;
  readonly nowMs: number;
  /** When the sync began, if it has. With `syncOverrun`, a sync that was allowed at that time may finish. */
  readonly startedMs?: number;
}

export interface WindowVerdict {
  readonly allowed: boolean;
  readonly reason?: string;
  /** The earliest time at which the verdict may change. */
  readonly changesAtMs?: number;
}

type WindowState = SyncWindow & { readonly open: boolean; readonly untilMs: number };

function appliesTo(window: SyncWindow, { appName, cluster, namespace }: WindowQuestion): boolean {
  // A bad pattern counts as a match, so that the window blocks and says why.
  const test = (patterns: readonly string[] | undefined, ...texts: string[]): boolean[] =>
    patterns?.length
      ? [
          patterns.some(
            (each) => globProblem(each) !== undefined || texts.some((text) => matchGlob(each, text)),
          ),
        ]
      : [];
  const results = [
    ...test(window.applications, appName),
    ...test(window.clusters, cluster.server, cluster.name),
    ...test(window.namespaces, namespace),
  ];
  return results.includes(true) && !(window.andOperator && results.includes(false));
}

function patternProblem({
  applications = [],
  clusters = [],
  namespaces = [],
}: SyncWindow): string | undefined {
  const bad = [...applications, ...clusters, ...namespaces].find((pattern) => globProblem(pattern));
  return bad && `pattern "${bad}": ${globProblem(bad)}`;
}

function describe({ schedule, duration, timeZone, description }: SyncWindow): string {
  return `"${schedule}" for ${duration}${timeZone ? ` in ${timeZone}` : ''}${description ? `, ${description}` : ''}`;
}

/** The windows that keep a sync from running: the open deny windows, or else the allow windows if all are closed. */
function blockers(states: readonly WindowState[]): WindowState[] {
  const denying = states.filter(({ kind, open }) => kind === 'deny' && open);
  const allowing = states.filter(({ kind }) => kind === 'allow');
  return denying.length > 0 || allowing.some(({ open }) => open) ? denying : allowing;
}

function obstacle(states: readonly WindowState[], manual: boolean, mayOverrun = false): string | undefined {
  const blocking = blockers(states);
  const binding = blocking.find(({ manualSync }) => !(manual && manualSync));
  if (binding === undefined || (mayOverrun && blocking.every(({ syncOverrun }) => syncOverrun)))
    return undefined;
  return binding.kind === 'deny'
    ? `a deny window is open (${describe(binding)})`
    : `no allow window is open (${blocking.map(describe).join('; ')})`;
}

function statesAt(schedules: readonly WindowSchedule[], ms: number): WindowState[] {
  return schedules.map(({ window, at }) => ({ ...window, ...at(ms) }));
}

/** Steps through the times at which a window opens or closes, until `answer` differs from its value at `fromMs`. */
function follow<Answer>(
  schedules: readonly WindowSchedule[],
  fromMs: number,
  answer: (states: readonly WindowState[]) => Answer,
): { states: WindowState[]; untilMs: number | undefined; changes: boolean } {
  const states = statesAt(schedules, fromMs);
  let later = states;
  for (let edges = 1; ; edges++) {
    const untilMs = Math.min(...later.map((state) => state.untilMs));
    if (untilMs === Infinity) return { states, untilMs: undefined, changes: false };
    later = statesAt(schedules, untilMs);
    const changes = answer(later) !== answer(states);
    if (changes || edges === MAX_EDGES) return { states, untilMs, changes };
  }
}

/** Whether the project's windows let an app sync now. A broken window that applies to the app blocks it. */
export function syncWindowVerdict(question: WindowQuestion): WindowVerdict {
  const { project, manual, nowMs, startedMs = NaN } = question;
  const schedules: WindowSchedule[] = [];
  for (const [index, window] of (project.spec.syncWindows ?? []).entries()) {
    if (!appliesTo(window, question)) continue;
    const read = readWindow(window);
    const problem = 'problem' in read ? read.problem : patternProblem(window);
    if ('problem' in read || problem) {
      return {
        allowed: false,
        reason: `syncWindows[${index}] of project ${project.metadata.name} is broken: ${problem}`,
      };
    }
    schedules.push(read);
  }
  const mayOverrun = startedMs <= nowMs && obstacle(statesAt(schedules, startedMs), manual) === undefined;
  const { states, untilMs, changes } = follow(
    schedules,
    nowMs,
    (each) => obstacle(each, manual, mayOverrun) === undefined,
  );
  const cause = obstacle(states, manual, mayOverrun);
  if (cause === undefined) return { allowed: true, changesAtMs: untilMs };
  const until = changes && untilMs !== undefined ? ` until ${timestamp(untilMs)}` : '';
  const reason = `a sync window of project ${project.metadata.name} blocks the sync${until}: ${cause}`;
  return { allowed: false, reason, changesAtMs: untilMs };
}

/** The next time at which one of the project's windows may open or close. */
export function nextWindowChange(project: Project, afterMs: number): number | undefined {
  const schedules = (project.spec.syncWindows ?? []).map(readWindow).filter((read) => 'window' in read);
  return follow(schedules, afterMs, (states) => states.map(({ open }) => open).join()).untilMs;
}
