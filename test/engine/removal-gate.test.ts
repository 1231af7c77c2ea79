import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { formerClusters } from '../../src/engine/leftovers/rules/former-clusters.ts';
import { sourceDoubt, sourceIdentity } from '../../src/engine/removal/rules/doubts.ts';
import { objectionTo } from '../../src/engine/removal/rules/gate.ts';
import { isRunningWorkload } from '../../src/engine/removal/rules/kinds.ts';
import { leavesCluster, objectionToRetiring } from '../../src/engine/sets/rules/retiring.ts';
import { Annotation, Finalizer } from '../../src/model/names.ts';
import { keyOf } from '../../src/model/object.ts';
import { comparedToOf } from '../../src/model/target.ts';
import { belongsTo } from '../../src/state/inventory.ts';
import { claim, configMap, deployment, job, statefulSet } from '../support/objects.ts';
import { blocksIfUnreadable } from '../../src/engine/removal/rules/neighbours.ts';

const CAUSES = ['prune', 'rollback', 'cascade', 'hook', 'recreate', 'retire'];
const KEEP = { [Annotation.helmResourcePolicy]: 'keep' };
const options = (text) => ({ [Annotation.syncOptions]: text });
const marked = (annotations) => configMap('a', {}, { annotations });
const DATA = [keyOf(claim('data'))];
const heir = { instance: 'other', destinationNamespace: 'shop' };
const source = (path, more = {}) => ({ repoURL: 'https://example.com/shop.git', path, ...more });

function application(
  name,
  {
    path = 'shop',
    namespace = 'shop',
    server = 'https://a',
    annotations,
    status = {},
    compared = 'Synced',
  } = {},
) {
  const spec = { project: 'default', source: source(path), destination: { server, namespace } };
  const metadata = {
    name,
    uid: name,
    annotations,
    finalizers: [Finalizer.resources],
    creationTimestamp: '2027-01-01T00:00:10Z',
  };
  const sync = compared ? { status: compared, comparedTo: comparedToOf(spec) } : undefined;
  return {
    apiVersion: 'argoproj.io/v1alpha1',
    kind: 'Application',
    metadata,
    spec,
    status: { sync, ...status },
  };
}
const recorded = (fields) => ({
  [Annotation.record]: JSON.stringify({ version: 3, uid: 'shop', ...fields }),
});

const verdict = (facts) =>
  objectionTo({ app: application('shop'), options: [], confirmed: () => false, ...facts })?.kind ?? 'goes';

describe('the gate', () => {
  test.each([
    // prune, rollback, cascade, hook, recreate, retire
    ['a plain resource', { live: configMap('a') }, 'goes goes goes goes goes goes'],
    ['a claim', { live: claim('data'), data: DATA }, 'goes keep goes keep confirm goes'],
    [
      'the owner of a claim',
      { live: statefulSet('db', 'Delete'), data: DATA },
      'goes keep goes keep confirm goes',
    ],
    [
      'a claim in doubt',
      { live: claim('data'), data: DATA, doubt: 'moved' },
      'confirm keep confirm keep confirm confirm',
    ],
    ['a doubt without data', { live: configMap('a'), doubt: 'moved' }, 'goes goes goes goes goes goes'],
    ['what Helm keeps', { live: marked(KEEP) }, 'keep keep keep keep confirm keep'],
    [
      'a Job that Helm keeps',
      { live: job('a', {}, { annotations: KEEP }) },
      'keep keep keep goes confirm keep',
    ],
    ['Prune=false', { live: marked(options('Prune=false')) }, 'keep keep goes keep confirm keep'],
    ['Delete=false', { live: marked(options('Delete=false')) }, 'goes goes keep keep confirm keep'],
    ['Delete=confirm', { live: marked(options('Delete=confirm')) }, 'goes goes confirm keep confirm confirm'],
    [
      "an app's Prune=false",
      { live: configMap('a'), options: ['Prune=false'] },
      'keep keep goes goes goes goes',
    ],
  ])('judges %s by the cause of its deletion', (_, facts, expected) => {
    expect(CAUSES.map((cause) => verdict({ ...facts, cause })).join(' ')).toBe(expected);
  });

  const anyFacts = fc.record({
    cause: fc.constantFrom(...CAUSES),
    live: fc
      .constantFrom({}, KEEP, options('Prune=true,Delete=true'), options('Prune=confirm'))
      .map((it) => claim('data', it)),
    options: fc.subarray(['Prune=true', 'Replace=true', 'Force=true', 'Delete=confirm']),
    heir: fc.constantFrom(undefined, heir),
    stillWanted: fc.boolean(),
    doubt: fc.constantFrom(undefined, 'moved'),
    isConfirmed: fc.boolean(),
  });

  test('lets data go only if it was removed beyond doubt or confirmed, and never if an app wants it', () => {
    const holds = ({ isConfirmed, ...facts }) => {
      const found = verdict({ ...facts, data: DATA, confirmed: () => isConfirmed });
      const isRemoved = ['prune', 'cascade', 'retire'].includes(facts.cause) && !facts.doubt;
      const mayGo =
        !facts.heir &&
        !facts.stillWanted &&
        !['hook', 'rollback'].includes(facts.cause) &&
        (isRemoved || isConfirmed);
      return (found !== 'goes' || mayGo) && !(isConfirmed && found === 'confirm');
    };
    fc.assert(fc.property(anyFacts, holds), { seed: 13, numRuns: 2000 });
  });
});

test.each([
  ['a Deployment', deployment('a'), true],
  ['one that is scaled to zero', deployment('a', { replicas: 0 }), false],
  [
    'a DaemonSet',
    { ...deployment('a'), kind: 'DaemonSet', spec: { template: deployment('a').spec.template } },
    true,
  ],
  ['a finished Job', job('a'), false],
  ['a ConfigMap', configMap('a'), false],
])('whether %s is a running workload', (_, live, expected) => {
  expect(isRunningWorkload(live)).toBe(expected);
});

describe('a claim that is missing from the source is in doubt', () => {
  const history = [{ id: 0, deployedAt: '2027-01-01T00:00:20Z', source: source('shop/prod') }];
  const older = { metadata: { creationTimestamp: '2027-01-01T00:00:00Z' } };
  test.each([
    ['not after a commit', { status: { history } }, source('./shop/prod/', { targetRevision: 'v2' }), false],
    ['after a change of the path', { status: { history } }, source('shop'), true],
    [
      'after a new exclusion',
      { status: { history } },
      source('shop/prod', { directory: { exclude: '*.yaml' } }),
      true,
    ],
    [
      'after a new release name',
      { status: { history } },
      source('shop/prod', { helm: { releaseName: 'b' } }),
      true,
    ],
    [
      'not once the app was Synced at the new path',
      { status: { history }, annotations: recorded({ syncedSources: [sourceIdentity(source('shop'))] }) },
      source('shop'),
      false,
    ],
    ['if it is older than an app that has never been Synced', {}, source('shop'), true],
  ])('%s', (_, app, now, expected) => {
    const state = { operation: { initiatedBy: { automated: true } }, syncResult: { source: now } };
    expect(sourceDoubt(application('shop', app), state, older) !== undefined).toBe(expected);
  });
});

describe('a set', () => {
  const set = (generator = 'list', annotations = {}) => ({
    metadata: { name: 'shops', annotations },
    spec: { generators: [{ [generator]: {} }] },
  });
  const ALLOWED = set('list', { 'tiphys.io/allow-empty': 'true' });
  const renamed = (more) => [application('new', more)];
  test.each([
    ['deletes one of its apps, with its data', { data: DATA }, 'goes'],
    ['asks before it deletes all', { retiresAll: true }, 'confirm'],
    ['deletes all previews', { retiresAll: true, set: set('pullRequest') }, 'goes'],
    ['deletes all if that is allowed', { retiresAll: true, set: ALLOWED }, 'goes'],
    [
      'heeds a mark all the same',
      { set: ALLOWED, app: application('old', { annotations: options('Prune=confirm') }) },
      'confirm',
    ],
    ['deletes all once they have successors', { retiresAll: true, newcomers: renamed() }, 'goes'],
    [
      'takes no app elsewhere for a successor',
      { retiresAll: true, newcomers: renamed({ namespace: 'b' }) },
      'confirm',
    ],
    ['waits until a successor is compared', { newcomers: renamed({ compared: '' }) }, 'wait'],
    [
      'asks if nothing compares it',
      { newcomers: renamed({ compared: '' }), nowMs: Date.parse('2027-01-02') },
      'confirm',
    ],
    ['asks if it is broken', { newcomers: renamed({ compared: 'Unknown' }) }, 'confirm'],
    ['asks if it leaves data out', { newcomers: renamed({ namespace: 'b' }), data: DATA }, 'confirm'],
    [
      'does not ask for an unrelated new app',
      { newcomers: renamed({ namespace: 'b', path: 'blog' }), data: DATA },
      'goes',
    ],
    [
      'asks for the data on a cluster that it no longer selects',
      { leavesCluster: true, data: DATA },
      'confirm',
    ],
  ])('%s', (_, facts, expected) => {
    const usual = {
      set: set(),
      app: application('old'),
      newcomers: [],
      data: [],
      nowMs: Date.parse('2027-01-01T00:00:11Z'),
    };
    expect(objectionToRetiring({ ...usual, ...facts })?.kind ?? 'goes').toBe(expected);
  });

  test('leaves a cluster only if it selects clusters and has no other app there', () => {
    const [old, near, far] = [
      application('old'),
      application('near'),
      application('far', { server: 'https://b' }),
    ];
    const answers = [
      leavesCluster(set('clusters'), old, [far]),
      leavesCluster(set('clusters'), old, [near]),
      leavesCluster(set(), old, [far]),
    ];
    expect(answers).toEqual([true, false, false]);
  });
});

test.each([
  ['the original', 'shop', 'argocd-controller', false, true],
  ['a copy with all metadata', 'elsewhere', 'argocd-controller', false, false],
  ['a copy that a status lists', 'elsewhere', 'argocd-controller', true, false],
  ['a copy that kubectl applied', 'shop', 'kubectl-client-side-apply', false, false],
])("under label tracking, whether %s is the app's", (_, namespace, manager, listed, expected) => {
  const annotations = { [Annotation.lastApplied]: JSON.stringify(configMap('a', {}, { namespace: 'shop' })) };
  const live = configMap(
    'a',
    {},
    { namespace, annotations, labels: { app: 'shop' }, managedFields: [{ manager }] },
  );
  expect(belongsTo('shop', live, { method: 'label', labelKey: 'app', installationId: '' }, listed)).toBe(
    expected,
  );
});

test('an app remembers each cluster that it leaves, until it moves back', () => {
  const resources = [
    { kind: 'ConfigMap', namespace: 'shop', name: 'a' },
    { kind: 'Secret', name: 'b', health: { status: 'Missing' } },
  ];
  const on = (record) => application('shop', { annotations: recorded(record), status: { resources } });
  expect(formerClusters(on({ cluster: 'a' }), 'a')).toEqual([]);
  const leftBehind = formerClusters(on({ cluster: 'a' }), 'b');
  expect(leftBehind).toEqual([
    {
      server: 'a',
      places: [{ group: '', kind: 'ConfigMap', namespace: 'shop' }],
      summary: '1 resource (ConfigMap shop/a)',
    },
  ]);
  expect(formerClusters(on({ cluster: 'b', leftBehind }), 'a').map(({ server }) => server)).toEqual(['b']);
});

const inNamespace = (namespace, app) => ({ ...app, metadata: { ...app.metadata, namespace } });
const elsewhere = (app) => ({
  ...app,
  spec: { ...app.spec, source: { repoURL: 'https://example.com/other.git' } },
});

test.each([
  ['a neighbour', application('b', { compared: 'Unknown' }), true, true],
  [
    "a stranger's neighbour that has never deployed",
    inNamespace('team', application('b', { compared: '' })),
    true,
    false,
  ],
  ['a distant app that this commit may have broken', application('b'), false, true],
  ['a distant app that was broken before', application('b', { compared: 'Unknown' }), false, false],
  ['a distant app that nothing has compared', application('b', { compared: '' }), false, false],
  ['a distant app of another repository', elsewhere(application('b')), false, false],
])('whether data waits for %s that cannot be rendered', (_, other, isNear, expected) => {
  expect(blocksIfUnreadable(other, application('shop'), isNear)).toBe(expected);
});
