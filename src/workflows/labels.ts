import { defineSearchAttributeKey, type SearchAttributePair } from '@temporalio/common';
import { upsertSearchAttributes, workflowInfo } from '@temporalio/workflow';
import { SearchAttribute } from '../model/workflows.ts';

export type Labels = Partial<Record<keyof typeof SearchAttribute, string>>;

/** A Keyword column on Postgres. */
const LONGEST_VALUE = 255;

export function searchAttributesOf(labels: Labels): SearchAttributePair[] {
  return (Object.entries(labels) as [keyof Labels, string | undefined][]).flatMap(([name, value]) =>
    value
      ? [
          {
            key: defineSearchAttributeKey(SearchAttribute[name], 'KEYWORD'),
            value: value.slice(0, LONGEST_VALUE),
          },
        ]
      : [],
  );
}

/** Makes the workflow findable by these values in the web UI. Each change costs a write, so call it rarely. */
export function label(labels: Labels): void {
  const { typedSearchAttributes } = workflowInfo();
  const changed = searchAttributesOf(labels).filter(
    ({ key, value }) => typedSearchAttributes.get(key) !== value,
  );
  if (changed.length > 0) upsertSearchAttributes(changed);
}
