import { SetAnnotation, type ApplicationSet, type RolloutStep } from '../../../model/applicationset.ts';
import { controlsOf } from './controls.ts';
import { invalidOperators, stepsOf, stepsSelecting, updateLimit, type Labelled } from './steps.ts';

export interface RolloutProblem {
  readonly kind: 'operator' | 'overlap' | 'maxUpdate' | 'annotation' | 'strategy' | 'emptyStep';
  readonly severity: 'error' | 'warning';
  /** Users' alerts and scripts match these messages: do not reword them. */
  readonly message: string;
}

type Selection = readonly (readonly [name: string, steps: readonly number[]])[];
type SetConfig = Pick<ApplicationSet, 'metadata' | 'spec'>;

function operatorMessages(steps: readonly RolloutStep[]): string[] {
  const found = steps.flatMap((step, index) =>
    invalidOperators(step).map((operator) => ({ step: index + 1, operator })),
  );
  if (found.length === 0) return [];
  const numbers = found.map(({ step }) => step).join(', ');
  const subject = found.length === 1 ? `Step ${numbers} has` : `Steps ${numbers} have`;
  const operators = found.map(({ operator }) => operator).join(', ');
  return [
    `${subject} invalid matchExpression operators: ${operators}. Supported Operators are 'In' and 'NotIn'`,
  ];
}

function overlapMessages(selection: Selection): string[] {
  const found = selection.filter(([, steps]) => steps.length > 1).toSorted(([a], [b]) => (a < b ? -1 : 1));
  if (found.length === 0) return [];
  const names = found.map(([name]) => `'${name}'`).join(', ');
  const steps = found.map(([, numbers]) => `(${numbers.join('-')})`).join(', ');
  return found.length === 1
    ? [`Application ${names} is selected by multiple steps: ${steps}`]
    : [`Applications ${names} are selected by multiple steps: [${steps}]`];
}

function maxUpdateMessages(steps: readonly RolloutStep[]): string[] {
  const found = steps.flatMap((step, index) =>
    updateLimit(step, 1) === undefined ? [{ step: index + 1, value: step.maxUpdate }] : [],
  );
  if (found.length === 0) return [];
  const numbers = found.map(({ step }) => step).join(', ');
  const values = found.map(({ value }) => value).join(', ');
  return found.length === 1
    ? [`Step ${numbers} has an invalid maxUpdate value: ${values}`]
    : [`Steps ${numbers} have invalid maxUpdate values: [${values}]`];
}

function emptyStepMessages(steps: readonly RolloutStep[], selection: Selection): string[] {
  const used = new Set(selection.flatMap(([, numbers]) => numbers));
  const empty = steps.map((_, index) => index + 1).filter((step) => !used.has(step));
  return empty.length === 0
    ? []
    : [`Steps [${empty.join(' ')}] have no applications matching their criteria`];
}

/** Reports rollout settings that are unknown or have no effect. */
function strategyMessages(set: SetConfig): string[] {
  const { type = '', deletionOrder = '' } = set.spec.strategy ?? {};
  const messages: string[] = [];
  if (!['', 'AllAtOnce', 'RollingSync'].includes(type))
    messages.push(`Strategy type ${type} is unknown. Supported types are 'AllAtOnce' and 'RollingSync'`);
  if (!['', 'allatonce', 'reverse'].includes(deletionOrder.toLowerCase()))
    messages.push(
      `Deletion order ${deletionOrder} is unknown. Supported orders are 'AllAtOnce' and 'Reverse'`,
    );
  const { annotations = {} } = set.metadata;
  for (const annotation of [SetAnnotation.approveSteps, SetAnnotation.soak, SetAnnotation.supersede])
    if (stepsOf(set).length === 0 && annotations[annotation])
      messages.push(`Annotation ${annotation} has no effect without RollingSync steps`);
  for (const annotation of [SetAnnotation.approvers, SetAnnotation.approvals])
    if (annotations[annotation] && !annotations[SetAnnotation.approveSteps])
      messages.push(`Annotation ${annotation} has no effect without ${SetAnnotation.approveSteps}`);
  return messages;
}

/**
 * All problems in a set's rollout settings, given the apps that it generates. The set's condition shows the
 * first.
 */
export function validateRollout(set: SetConfig, apps: readonly Labelled[]): RolloutProblem[] {
  const steps = stepsOf(set);
  const selection = [...new Map(apps.map((app) => [app.metadata.name, stepsSelecting(steps, app)]))];
  const kinds = [
    ['operator', operatorMessages(steps)],
    ['overlap', overlapMessages(selection)],
    ['maxUpdate', maxUpdateMessages(steps)],
    ['annotation', steps.length > 0 ? controlsOf(set).problems : []],
    ['strategy', strategyMessages(set)],
    ['emptyStep', emptyStepMessages(steps, selection)],
  ] as const;
  return kinds.flatMap(([kind, messages]) =>
    messages.map(
      (message) => ({ kind, severity: kind === 'emptyStep' ? 'warning' : 'error', message }) as const,
    ),
  );
}
