import { upsertSearchAttributes, workflowInfo } from '@temporalio/workflow';
import { type Labels, searchAttributesOf } from '../model/search-attributes.ts';

export { type Labels, searchAttributesOf };

/**
 * Sets search attributes, by which Temporal's UI finds this run. Each change costs a write, so call it
 * rarely.
 */
export function label(labels: Labels): void {
  const { typedSearchAttributes } = workflowInfo();
  const changed = searchAttributesOf(labels).filter(
    ({ key, value }) => typedSearchAttributes.get(key) !== value,
  );
  if (changed.length > 0) upsertSearchAttributes(changed);
}
