import { fieldAt, isRecord, listAt, textAt } from '../../../formats/fields.ts';
import { applicationSchema } from '../../../model/application.ts';
import { ARGO_API_VERSION, FIELD_MANAGER } from '../../../model/names.ts';
import type { KubeObject } from '../../../model/object.ts';
import { statusMatchesSpec } from '../../../model/target.ts';
import { asGeneration } from './generation.ts';

/** How long to wait for an operator to update a status. It is short, because some changes need no status update. */
export const ANSWER_TIME_MS = 15_000;
/** As long as a Deployment's default progress deadline. */
export const PROGRESS_DEADLINE_MS = 600_000;
/** The API server truncates timestamps to whole seconds. */
const ROUNDING_MS = 1000;
const GENERATION_FIELD = /(observed|last|evaluated)generation$/i;
/** Deep enough to reach `status.parents[].conditions[].observedGeneration`. */
const DEEPEST_GENERATION = 5;

type Entry = NonNullable<KubeObject['metadata']['managedFields']>[number];

function entriesOf({ metadata }: KubeObject): Entry[] {
  return listAt(metadata.managedFields).filter(isRecord);
}

function latest(entries: readonly Entry[]): number {
  return entries.reduce((found, { time }) => Math.max(found, Date.parse(time ?? '') || 0), 0);
}

function ownsStatus({ fieldsV1 }: Entry): boolean {
  return Object.keys(fieldAt(fieldsV1, 'f:status') ?? {}).some((name) => name !== '.');
}

function namesGeneration(value: unknown, generation: number, depth: number): boolean {
  if (depth === 0 || !(Array.isArray(value) || isRecord(value))) return false;
  return Object.entries(value).some(([name, item]) =>
    GENERATION_FIELD.test(name)
      ? asGeneration(item) === generation
      : namesGeneration(item, generation, depth - 1),
  );
}

/**
 * Whether a child Application's status is for an older spec. `managedFields` cannot show this, because we write both
 * spec and status under one manager name.
 */
function isAppWithOldStatus(object: KubeObject): boolean {
  if (object.apiVersion !== ARGO_API_VERSION || object.kind !== 'Application') return false;
  const { data: app } = applicationSchema.safeParse(object);
  return app?.status?.sync?.comparedTo !== undefined && !statusMatchesSpec(app);
}

/** The time until which a new object without conditions may still get its first one. */
export function firstAnswerDueMs(object: KubeObject): number | undefined {
  const createdMs = Date.parse(object.metadata.creationTimestamp ?? '');
  if (Number.isNaN(createdMs) || listAt(object, 'status', 'conditions').length > 0) return undefined;
  return createdMs + ROUNDING_MS + ANSWER_TIME_MS;
}

/**
 * The time until which a status that may predate our last change is distrusted. Undefined if the status names the
 * current generation, or was written after our change. A status from the same second is distrusted.
 */
export function nextAnswerDueMs(object: KubeObject): number | undefined {
  const { generation = 0, creationTimestamp = '' } = object.metadata;
  if (generation < 2 || namesGeneration(object['status'], generation, DEEPEST_GENERATION)) return undefined;
  const entries = entriesOf(object);
  const ours = entries.filter(({ manager, subresource }) => manager === FIELD_MANAGER && !subresource);
  const changedMs = latest(ours);
  const dueMs = changedMs + ROUNDING_MS + ANSWER_TIME_MS;
  if (isAppWithOldStatus(object)) return dueMs;
  // Without a status subresource, the operator's own writes raise the generation, even if we only created the object.
  const onlyCreated =
    changedMs <= Date.parse(creationTimestamp) &&
    !entries.some(({ subresource }) => subresource === 'status');
  const isAnswered = ours.some(ownsStatus) || latest(entries.filter(ownsStatus)) > changedMs;
  return onlyCreated || isAnswered ? undefined : dueMs;
}

/** When a `struggling` object becomes Degraded: the progress deadline after its last write or condition change. */
export function progressDueMs(object: KubeObject): number {
  const transitions = listAt(object, 'status', 'conditions').map((each) => ({
    time: textAt(each, 'lastTransitionTime'),
  }));
  return (
    latest([{ time: object.metadata.creationTimestamp }, ...entriesOf(object), ...transitions]) +
    PROGRESS_DEADLINE_MS
  );
}

/** Whether a CustomResourceDefinition says that objects of this version get `status.conditions`. */
export function declaresConditions(definition: unknown, version: string): boolean {
  const served = listAt(definition, 'spec', 'versions').find((each) => fieldAt(each, 'name') === version);
  const status = fieldAt(served, 'schema', 'openAPIV3Schema', 'properties', 'status');
  return fieldAt(status, 'properties', 'conditions') !== undefined;
}
