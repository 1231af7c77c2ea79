// A checker that cannot fail proves nothing, so each rule is shown a short audit log that breaks it.
import { expect, test } from 'vitest';
import { judge } from './checker/guarantees.ts';
import { judgeData } from './checker/data.ts';

const wanted = (name, step) => ({ name, source: name, namespaces: ['shop'], hasHooks: false, step });
const everywhere = (commit) => ({ web: commit, dev: commit, prod: commit });
const facts = {
  commits: new Map([
    ['r1', everywhere({ version: 1, names: ['a', 'b'] })],
    ['r2', everywhere({ version: 2, names: ['a'] })],
    ['r2, and a note', everywhere({ version: 2, names: ['a'] })],
  ]),
  apps: [wanted('web'), wanted('dev', 0), wanted('prod', 1)],
  queues: true,
};
const automated = { initiatedBy: { automated: true }, sync: {} };
const manual = { initiatedBy: { username: 'user-1' }, sync: {} };

function app({ name = 'web', byWorker = true, ...fields }) {
  const object = { metadata: {}, spec: { path: '.' }, ...fields };
  return { resource: 'applications', verb: 'patch', name, uid: name, byWorker, object };
}

function operation(id, phase, { name, revision = 'r1', request = automated, message } = {}) {
  const record = { id, destination: { name: 'in-cluster', namespace: 'shop' } };
  const info = [{ name: 'tiphys.io/record', value: JSON.stringify(record) }];
  const operationState = { phase, message, operation: { ...request, info }, syncResult: { revision } };
  const resources = ['a', 'b'].map((it) => ({ name: it, namespace: 'shop' }));
  return app({ name, status: { operationState, resources } });
}

function configMap(verb, name, { version = 'v1', owner = 'web', byWorker = true } = {}) {
  const annotations = { 'argocd.argoproj.io/tracking-id': `${owner}:/ConfigMap:shop/${name}` };
  const metadata = { namespace: 'shop', labels: { source: 'web', version }, annotations };
  const object = verb === 'delete' ? undefined : { metadata };
  return { resource: 'configmaps', verb, namespace: 'shop', name, uid: name, byWorker, object };
}

function hookRun(uid, stamp) {
  const labels = { source: 'web', step: 'PreSync', version: 'v1', rendering: 'x' };
  const metadata = { namespace: 'shop', labels, annotations: { 'tiphys.io/attempt': stamp } };
  return { ...configMap('create', 'migrate'), resource: 'pods', uid, object: { metadata } };
}

const removal = (resource, name) => ({ ...configMap('delete', name), resource });

const sync = (id, options, ...writes) => [
  operation(id, 'Running', options),
  ...writes,
  operation(id, 'Succeeded', options),
];

/** The writes follow one another with no overlap. */
function violationsOf(...writes) {
  const log = writes.flat().map((write, index) => {
    const time = String(index).padStart(3, '0');
    const object = structuredClone(write.object);
    if (object) object.metadata.resourceVersion = String(index);
    return { ...write, object, cluster: 0, from: `${time}.0`, to: `${time}.5` };
  });
  return judge(facts, log).violations;
}

const asked = app({ byWorker: false, operation: manual });
const first = sync('1', {}, configMap('create', 'a'), configMap('create', 'b'));
const second = (...writes) => sync('2', { revision: 'r2' }, ...writes);

test('a log that breaks nothing passes', () => {
  expect(
    violationsOf(
      first,
      second(hookRun('h', '2.0/'), configMap('delete', 'b'), removal('secrets', 'tiphys-plan-1')),
      asked,
      sync('3', { revision: 'r2', request: manual }),
      sync('4', { name: 'dev' }),
      sync('5', { name: 'prod' }),
    ),
  ).toEqual([]);
});

test.each([
  [/^G1: .* changed the spec/, [app({}), app({ spec: { path: 'other' } })]],
  [/^G2: operation 1 of web never ended/, [operation('1', 'Running'), second()]],
  [/^G2: .* ran again after its end/, [first, operation('1', 'Running')]],
  [/^G2: .* was part of no operation/, [first, configMap('patch', 'a')]],
  [/^G2: .* user-1 asked for ran 0 times/, [asked, first]],
  [
    /^G2: .* user-1 asked for ran 2 times/,
    [asked, sync('1', { request: manual }), sync('2', { request: manual })],
  ],
  [/^G3: .* revisions r1,r2/, [operation('1', 'Running'), operation('1', 'Succeeded', { revision: 'r2' })]],
  [/^G3: .* applied v1/, [first, second(configMap('patch', 'a'))]],
  [/^G4: operation 2 of web repeated the one before/, [first, sync('2')]],
  [
    /^G4: operation 3 of web repeated the one before/,
    [first, second(), sync('3', { revision: 'r2, and a note' })],
  ],
  [/^G4: .* PreSync hook ran 2 times/, [sync('1', {}, hookRun('h', '1.0/'), hookRun('i', '1.0/'))]],
  [/^G4: .* ran a hook outside its operation/, [first, hookRun('h', '1.0/')]],
  [/^G5: .* what the status did not list/, [sync('1', {}, configMap('create', 'c'))]],
  [/^G5: neither a commit nor a deletion/, [first, second(configMap('delete', 'a'))]],
  [
    /^G5: .* belonged to another/,
    [first, configMap('patch', 'b', { owner: 'another', byWorker: false }), second(configMap('delete', 'b'))],
  ],
  [/^G5: Git did not ask for .*namespaces/, [first, second(removal('namespaces', 'shop'))]],
  [/^G5: Git did not ask for .*secrets/, [first, second(removal('secrets', 'password'))]],
  [/^G5: Git did not ask for .*applications/, [first, removal('applications', 'other')]],
  [/^G5: Git did not ask for .*stranger/, [first, second(removal('configmaps', 'stranger'))]],
  [
    /^G5: Git did not ask for the deletecollection/,
    [first, { ...removal('pods', ''), verb: 'deletecollection' }],
  ],
  [
    /^G5: Git did not ask for .* shop\/a /,
    [first, { ...removal('configmaps', 'a'), byWorker: false, byCluster: true }],
  ],
  [/^G7: /, [sync('1', { name: 'prod' }), sync('2', { name: 'dev' })]],
  [
    /^G7: .* back to an older release/,
    [sync('1', { name: 'dev', revision: 'r2' }), sync('2', { name: 'dev' })],
  ],
  [
    /^G7: .* cut a queued release short/,
    [
      operation('1', 'Failed', { name: 'dev', message: 'a newer revision takes its place' }),
      sync('2', { name: 'dev', revision: 'r2' }),
    ],
  ],
])('the checker reports %s', (violation, writes) => {
  expect(violationsOf(...writes)).toEqual([expect.stringMatching(violation)]);
});

const claimWrite = (verb, uid, second) => {
  const time = `2027-01-01T00:00:0${second}.000000Z`;
  return {
    resource: 'persistentvolumeclaims',
    verb,
    namespace: 'shop',
    name: 'data',
    uid,
    from: time,
    to: time,
  };
};
const removedAt = (second) => [{ namespace: 'shop', name: 'data', at: `2027-01-01T00:00:0${second}.000Z` }];
const [created, deleted] = [claimWrite('create', 'old', 1), claimWrite('delete', 'old', 3)];

test.each([
  ['that stays', [created], [], ['old'], undefined],
  ['that a commit removed', [created, deleted], removedAt(2), [], undefined],
  ['that is deleted before its removal', [created, deleted], removedAt(4), [], /^G13: nobody had removed/],
  [
    'that is made anew',
    [created, deleted, claimWrite('create', 'new', 4)],
    [],
    ['new'],
    /^G13: .* claim old/,
  ],
  ['that goes with its Namespace', [created], [], [], /^G13: .* went with something else/],
])('the checker judges a claim %s', (_, writes, removals, uids, violation) => {
  const claims = uids.map((uid) => ({ metadata: { uid } }));
  const { violations } = judgeData({ namespaces: ['shop'], removals, claims }, writes);
  expect(violations).toEqual(violation ? [expect.stringMatching(violation)] : []);
});
