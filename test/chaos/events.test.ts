// A check that cannot fail proves nothing, so the check of events is shown each fault that it must find.
import { expect, test } from 'vitest';
import { judgeEvents } from './events.ts';

function version(resourceVersion: number, phase: string, ...ids: string[]) {
  const record = JSON.stringify({ events: ids.map((id) => ({ id, action: 'sync' })) });
  const metadata = {
    namespace: 'cd',
    name: 'web',
    uid: 'u',
    resourceVersion,
    annotations: { 'status.tiphys.io/record': record },
  };
  return { object: { kind: 'Application', metadata, status: { operationState: { phase } } } };
}

const sent = (id: string, key = `key-${id}`, isTaken = true) => ({ id, key, isTaken });
const RIGHT = {
  writes: [
    version(1, 'Running'),
    version(2, 'Failed', 'e1'),
    version(3, 'Running', 'e1'),
    version(4, 'Succeeded', 'e2'),
  ],
  trail: 'e1 e2',
  tries: [sent('e1', 'key-e1', false), sent('e1'), sent('e1'), sent('e2')],
};

test.each([
  ['nothing', {}, undefined],
  [
    'an operation that ends with no event',
    { writes: [...RIGHT.writes.slice(0, 3), version(4, 'Succeeded', 'e1')] },
    'with no event',
  ],
  ['a run with no events', { writes: [] }, 'no event was seen'],
  ['an entry that the trail lacks', { trail: 'e1' }, 'the audit trail lacks the event e2'],
  ['a lost message', { tries: [sent('e2')] }, 'got [e2] of web'],
  [
    'a message that was only refused',
    { tries: [sent('e1'), sent('e2', 'key-e2', false)] },
    'got [e1] of web',
  ],
  ['the wrong order', { tries: [sent('e2'), sent('e1')] }, 'got [e2,e1] of web'],
  [
    'a repeat with a new key',
    { tries: [sent('e1', 'old', false), sent('e1'), sent('e2')] },
    'with a new key',
  ],
  ['one key for two events', { tries: [sent('e1', 'same'), sent('e2', 'same')] }, 'no key of its own'],
])('the check of events finds %s', (_, fault, message) => {
  const { writes, trail, tries } = { ...RIGHT, ...fault };
  expect(judgeEvents(writes as never, 'cd', trail, { receiver: tries })).toEqual(
    message ? [expect.stringContaining(message)] : [],
  );
});
