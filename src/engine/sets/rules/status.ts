import type { Application } from '../../../model/application.ts';
import type {
  ApplicationSet,
  ApplicationSetStatus,
  MemberStatus,
  SetCondition,
} from '../../../model/applicationset.ts';
import { ARGO_GROUP } from '../../../model/names.ts';
import { publicMessage } from '../../../state/conditions.ts';
import { RECORD_CONDITION } from '../../migration/rules/rollout.ts';
import { ROLLOUT_CONDITIONS } from '../../rollout/rules/state.ts';
import { isRolling, type Labelled } from '../../rollout/rules/steps.ts';
import { validateRollout } from '../../rollout/rules/validate.ts';
import { dormantCondition, type EffectiveSet } from './dormant.ts';

const SetProblemReason = {
  generate: 'ApplicationGenerationFromParamsError',
  template: 'RenderTemplateParamsError',
  validate: 'ApplicationValidationError',
  create: 'CreateApplicationError',
  update: 'UpdateApplicationError',
  delete: 'DeleteApplicationError',
} as const;

export interface SetProblem {
  readonly stage: keyof typeof SetProblemReason;
  readonly message: string;
}

const BACKOFF = 'ControllerError';
export const INVALID_ROLLOUT = 'InvalidRolloutConfig';
/** The limit for `resources` and `applicationStatus` together, to stay well under etcd's 1.5 MB. */
const MOST_ENTRIES = 4000;
const LONGEST_ROLLOUT_PROBLEM = 30_000;

export function condition(type: string, holds: boolean, reason: string, message: string): SetCondition {
  return { type, status: holds ? 'True' : 'False', reason, message };
}

/** The condition shown while the set's workflow backs off from an error of the controller. */
export function backoffCondition(message: string): SetCondition {
  return condition(BACKOFF, true, 'BackingOff', message);
}

export function describeProblems(problems: readonly SetProblem[]): string {
  const more = problems.length > 1 ? ` (and ${problems.length - 1} more)` : '';
  return `${publicMessage(problems[0]?.message ?? '')}${more}`;
}

/** The conditions that report the result of a generation. Their types, reasons and messages match Argo CD's. */
export function generationConditions(problems: readonly SetProblem[]): SetCondition[] {
  const [first] = problems;
  const message = first ? describeProblems(problems) : 'All applications have been generated successfully';
  const generated = problems.every(({ stage }) => stage !== 'generate' && stage !== 'template');
  return [
    condition(
      'ErrorOccurred',
      first !== undefined,
      first ? SetProblemReason[first.stage] : 'ApplicationSetUpToDate',
      message,
    ),
    generated
      ? condition(
          'ParametersGenerated',
          true,
          'ParametersGenerated',
          'Successfully generated parameters for all Applications',
        )
      : condition('ParametersGenerated', false, 'ErrorOccurred', message),
    condition(
      'ResourcesUpToDate',
      first === undefined,
      first ? 'ErrorOccurred' : 'ApplicationSetUpToDate',
      message,
    ),
  ];
}

/** The `InvalidRolloutConfig` condition, for a set that has a rollout or invalid rollout settings. */
export function validityConditions(set: EffectiveSet, apps: readonly Labelled[]): SetCondition[] {
  if (set.dormant) return [dormantCondition];
  const [problem] = validateRollout(set, apps);
  if (problem !== undefined) {
    const message = publicMessage(problem.message, LONGEST_ROLLOUT_PROBLEM);
    return [condition(INVALID_ROLLOUT, true, 'ApplicationSetInvalidRolloutConfig', message)];
  }
  return set.spec.strategy?.type === 'RollingSync'
    ? [
        condition(
          INVALID_ROLLOUT,
          false,
          'ApplicationSetValidRolloutConfig',
          'Rolling Sync Configured correctly',
        ),
      ]
    : [];
}

function healthOf(conditions: readonly SetCondition[]): { status: string; message: string } {
  const ranked = {
    ErrorOccurred: 'Degraded',
    RolloutProgressing: 'Progressing',
    ResourcesUpToDate: 'Healthy',
  };
  for (const [type, status] of Object.entries(ranked)) {
    const found = conditions.find((candidate) => candidate.type === type && candidate.status === 'True');
    if (found) return { status, message: found.message };
  }
  return { status: 'Unknown', message: 'Waiting for health status to be determined' };
}

export interface StatusUpdate {
  /** The apps that the set owns. */
  readonly owned: readonly Application[];
  /** Each replaces the existing condition of its type. Conditions of other types are kept. */
  readonly conditions: readonly SetCondition[];
  readonly dropped?: readonly string[];
  readonly members?: readonly MemberStatus[];
}

export function nextStatus(set: ApplicationSet, update: StatusUpdate, now: string): ApplicationSetStatus {
  const before = set.status?.conditions ?? [];
  const replaced = [...update.conditions.map(({ type }) => type), ...(update.dropped ?? []), BACKOFF];
  const timed = update.conditions.map((next) => {
    const same = before.find(
      ({ type, status, reason }) => type === next.type && status === next.status && reason === next.reason,
    );
    return { ...next, lastTransitionTime: same?.lastTransitionTime ?? now };
  });
  const conditions = [...before.filter(({ type }) => !replaced.includes(type)), ...timed]
    .filter(({ type }) => isRolling(set) || ![...ROLLOUT_CONDITIONS, RECORD_CONDITION].includes(type))
    .toSorted((a, b) => (a.type < b.type ? -1 : 1));
  const members = isRolling(set) ? [...(update.members ?? set.status?.applicationStatus ?? [])] : [];
  const resources = update.owned
    .slice(0, Math.max(0, MOST_ENTRIES - members.length))
    .map(({ metadata, status }) => ({
      group: ARGO_GROUP,
      version: 'v1alpha1',
      kind: 'Application',
      namespace: metadata.namespace,
      name: metadata.name,
      status: status?.sync?.status,
      health: { status: status?.health?.status },
    }));
  return {
    conditions,
    health: healthOf(conditions),
    resourcesCount: update.owned.length,
    ...(resources.length > 0 ? { resources } : {}),
    ...(members.length > 0 ? { applicationStatus: members } : {}),
  };
}
