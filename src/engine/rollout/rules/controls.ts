import { SetAnnotation, type ApplicationSet } from '../../../model/applicationset.ts';
import { parseDuration } from '../../../formats/duration.ts';
import { annotationList } from '../../../model/object.ts';
import { mark } from './release.ts';
import type { Release } from './state.ts';
import { stepsOf } from './steps.ts';

/** The rollout settings and requests in a set's annotations. */
export interface Controls {
  readonly paused: boolean;
  readonly gates: ReadonlySet<number>;
  /** Users and groups; undefined if anyone may approve. */
  readonly approvers: readonly string[] | undefined;
  /** How many approvals each gate needs. */
  readonly approvalsNeeded: number;
  readonly soakMs: ReadonlyMap<number, number>;
  /** `tiphys.io/supersede: queue`: each step finishes its release before it takes a newer one. */
  readonly queues: boolean;
  /** The `abortMark` of each aborted release. */
  readonly aborted: readonly string[];
  /**
   * A message for each invalid annotation. Any of them holds the whole rollout, because it may be a mistyped
   * gate.
   */
  readonly problems: readonly string[];
}

function splitPair(item: string): [string, string] {
  const [key = '', ...rest] = item.split('=');
  return [key.trim(), rest.join('=').trim()];
}

export function controlsOf(set: Pick<ApplicationSet, 'metadata' | 'spec'>): Controls {
  const count = stepsOf(set).length;
  const isStep = (text: string): boolean => /^\d+$/.test(text) && Number(text) >= 1 && Number(text) <= count;
  const problems: string[] = [];
  const refuse = (annotation: string, item: string, wanted: string): void => {
    problems.push(`Annotation ${annotation} has an invalid value: ${item.slice(0, 64)}. Expected ${wanted}`);
  };

  const gates = new Set<number>();
  for (const item of annotationList(set, SetAnnotation.approveSteps)) {
    if (isStep(item)) gates.add(Number(item));
    else refuse(SetAnnotation.approveSteps, item, `a step from 1 to ${count}`);
  }

  const soakMs = new Map<number, number>();
  for (const item of annotationList(set, SetAnnotation.soak)) {
    const [step, duration] = splitPair(item);
    const ms = parseDuration(duration);
    if (isStep(step) && ms !== undefined) soakMs.set(Number(step), ms);
    else refuse(SetAnnotation.soak, item, `a step from 1 to ${count} and a duration, such as 1=10m`);
  }

  const {
    [SetAnnotation.paused]: paused = 'false',
    [SetAnnotation.supersede]: supersede = 'restart',
    [SetAnnotation.approvals]: needed = '1',
    [SetAnnotation.approvers]: named,
  } = set.metadata.annotations ?? {};
  const approvers = named === undefined ? undefined : annotationList(set, SetAnnotation.approvers);
  const isCount = /^[1-9]\d?$/.test(needed.trim());
  if (paused !== 'true' && paused !== 'false') refuse(SetAnnotation.paused, paused, 'true or false');
  if (supersede !== 'restart' && supersede !== 'queue')
    refuse(SetAnnotation.supersede, supersede, 'restart or queue');
  if (!isCount) refuse(SetAnnotation.approvals, needed, 'a number from 1 to 99');
  if (approvers?.length === 0)
    refuse(SetAnnotation.approvers, '""', 'users or groups, such as ana,group:sre');

  return {
    paused: paused === 'true',
    gates,
    approvers,
    approvalsNeeded: isCount ? Number(needed) : Infinity,
    soakMs,
    queues: supersede === 'queue',
    aborted: annotationList(set, SetAnnotation.aborted),
    problems,
  };
}

/**
 * Identifies an aborted release. The mark changes, and so the abort ends, with a new change or an edit of the
 * set's spec, but not when apps are only added or removed.
 */
export function abortMark(
  { metadata }: Pick<ApplicationSet, 'metadata'>,
  { change }: Pick<Release, 'change'>,
): string {
  return mark([metadata.uid, metadata.generation, change]);
}
