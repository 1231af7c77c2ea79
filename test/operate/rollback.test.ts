import { expect, test } from 'vitest';
import { rollbackEntry } from '../../src/operate/actions/rollback.ts';

const history = ['v1', 'v2', 'v3'].map((revision, id) => ({ id, revision }));
const toEntry = (id: number) => ({ info: [{ name: 'tiphys.io/rollback', value: String(id) }] });

test.each([
  ['a sync that succeeded', 'Succeeded', 'v3', {}, 'v2'],
  ['a failed sync of a new revision', 'Failed', 'v4', {}, 'v3'],
  ['a failed sync of the latest entry', 'Failed', 'v3', {}, 'v2'],
  ['a failed dry run', 'Failed', 'v4', { sync: { dryRun: true } }, 'v2'],
  ['a sync that found no revision', 'Error', '', {}, 'v2'],
  ['a failed rollback', 'Failed', 'v1', toEntry(0), 'v1'],
  ['a failed rollback to the latest entry', 'Failed', 'v3', toEntry(2), 'v3'],
])('the default of a rollback after %s', (_, phase, revision, operation, expected) => {
  const operationState = { phase, operation, syncResult: { revision } };
  const app: any = { metadata: { name: 'web' }, status: { history, operationState } };
  expect([rollbackEntry(app, undefined).revision, rollbackEntry(app, 0).revision]).toEqual([expected, 'v1']);
});
