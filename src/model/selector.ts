import { z } from 'zod';
import { InputError } from '../messages/errors.ts';
import { didYouMean } from '../messages/nearest.ts';
import { describeIssues } from './schema.ts';

const OPERATORS = ['In', 'NotIn', 'Exists', 'DoesNotExist'];
const LONGEST_SELECTOR = 10_000;
const KEY = String.raw`([A-Za-z0-9](?:[\w./-]*[A-Za-z0-9])?)`;
const PRESENCE = new RegExp(String.raw`^(!\s*)?${KEY}$`);
const EQUALITY = new RegExp(String.raw`^${KEY}\s*(==|=|!=)\s*([\w.-]*)$`);
const MEMBERSHIP = new RegExp(String.raw`^${KEY}\s+(in|notin)\s*\(([\w.,\s-]*)\)$`);

// Strict, because a selector whose only field is misspelt would otherwise select everything.
const selectorSchema = z.strictObject({
  matchLabels: z.record(z.string(), z.string()).nullish(),
  matchExpressions: z
    .array(z.strictObject({ key: z.string(), operator: z.string(), values: z.array(z.string()).nullish() }))
    .nullish(),
});

export type LabelSelector = z.infer<typeof selectorSchema>;
type Requirement = NonNullable<LabelSelector['matchExpressions']>[number];
type Labels = Readonly<Record<string, string>>;

function checked(requirement: Requirement): Requirement {
  const { key, operator, values } = requirement;
  if (!OPERATORS.includes(operator)) {
    const hint = didYouMean(operator, OPERATORS) || ` (use ${OPERATORS.join(', ')})`;
    throw new InputError(`label selector: "${operator}" on ${key} is not an operator${hint}`);
  }
  const needsValues = operator === 'In' || operator === 'NotIn';
  if (needsValues !== Boolean(values?.length)) {
    throw new InputError(
      `label selector: ${operator} on ${key} ${needsValues ? 'needs' : 'takes no'} values`,
    );
  }
  return requirement;
}

function requirementsOf(selector: unknown): Requirement[] {
  const parsed = selectorSchema.safeParse(selector ?? {});
  if (!parsed.success) {
    throw new InputError(`label selector: ${describeIssues(parsed.error)}`);
  }
  const { matchLabels, matchExpressions } = parsed.data;
  return [
    ...Object.entries(matchLabels ?? {}).map(([key, value]) => ({ key, operator: 'In', values: [value] })),
    ...(matchExpressions ?? []).map(checked),
  ];
}

/**
 * Whether labels match a Kubernetes LabelSelector. An empty or absent selector matches everything, and an
 * invalid one throws an `InputError`.
 */
export function matchesSelector(selector: unknown, labels: Labels | undefined): boolean {
  return requirementsOf(selector).every(({ key, operator, values }) => {
    const value = labels !== undefined && Object.hasOwn(labels, key) ? labels[key] : undefined;
    const found = value !== undefined && (!values?.length || values.includes(value));
    return found === (operator === 'In' || operator === 'Exists');
  });
}

function parseTerm(term: string): Requirement {
  const [, not, present] = PRESENCE.exec(term) ?? [];
  if (present !== undefined) return { key: present, operator: not ? 'DoesNotExist' : 'Exists' };
  const [, key, sign, values = ''] = EQUALITY.exec(term) ?? MEMBERSHIP.exec(term) ?? [];
  if (key === undefined) {
    throw new InputError(
      `label selector: cannot read "${term.slice(0, 100)}"; write key=value, key!=value, key, !key, "key in (a,b)" or "key notin (a,b)"`,
    );
  }
  const operator = sign === '!=' || sign === 'notin' ? 'NotIn' : 'In';
  return { key, operator, values: values.split(',').map((value) => value.trim()) };
}

/** Reads a selector as `kubectl -l` takes it: `env in (dev,test),tier!=db,!canary`. */
export function parseSelector(text: string): LabelSelector {
  if (text.length > LONGEST_SELECTOR) {
    throw new InputError(`label selector: longer than ${LONGEST_SELECTOR} characters`);
  }
  const terms = text.trim() === '' ? [] : text.split(/,(?![^()]*\))/);
  return { matchExpressions: terms.map((term) => parseTerm(term.trim())) };
}
