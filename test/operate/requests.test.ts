import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { InputError } from '../../src/messages/errors.ts';
import { chooseResources } from '../../src/operate/inspect/resources.ts';
import { askedRevisions, syncRequest } from '../../src/operate/actions/sync-request.ts';

const resources = [
  { group: 'apps', kind: 'Deployment', namespace: 'a', name: 'web' },
  { kind: 'Service', namespace: 'a', name: 'web' },
  { kind: 'Service', namespace: 'b', name: 'web' },
  { group: 'batch', kind: 'Job', namespace: 'a', name: 'migrate', hook: true },
];
const app = (spec = {}) => ({
  metadata: { name: 'shop' },
  spec: { source: { repoURL: 'r' }, ...spec },
  status: { resources },
});
const twoSources = app({
  sources: [
    { repoURL: 'r', name: 'chart', targetRevision: '1.0.0' },
    { repoURL: 'r', name: 'values' },
  ],
});

describe('--resource', () => {
  test.each([
    [['apps:Deployment:web'], ['a/Deployment']],
    [[':Service:web'], ['a/Service', 'b/Service']],
    [[':Service:b/web'], ['b/Service']],
    [['!*:Service:*'], ['a/Deployment']],
    [
      ['*:*:web', '!:Service:a/*'],
      ['a/Deployment', 'b/Service'],
    ],
  ])('%j', (patterns, expected) => {
    expect(chooseResources(app(), patterns).map(({ namespace, kind }) => `${namespace}/${kind}`)).toEqual(
      expected,
    );
  });

  test.each([
    ['Deployment/web', 'must be GROUP:KIND:NAME'],
    ['apps:Deployment:', 'must be GROUP:KIND:NAME'],
    ['apps::web', 'must be GROUP:KIND:NAME'],
    [':Deployment:web', '(did you mean "apps:Deployment:web"?)'],
    ['!*:*:*', 'excludes every resource'],
  ])('refuses %s', (pattern, message) => expect(() => chooseResources(app(), [pattern])).toThrow(message));

  test('never becomes an empty list, which would sync everything', () => {
    const text = fc.string({
      unit: fc.constantFrom(':', ':', '*', '!', '/', 'web', 'Service', 'a'),
      maxLength: 7,
    });
    const property = fc.property(fc.array(text, { minLength: 1, maxLength: 3 }), (resource) => {
      try {
        return syncRequest(app(), { resource }).sync.resources.length > 0;
      } catch (error) {
        return error instanceof InputError;
      }
    });
    fc.assert(property, { seed: 1, numRuns: 1000 });
  });
});

describe('revisions', () => {
  test.each([
    [{}, undefined],
    [{ revisions: ['abc'], sourcePositions: ['2'] }, ['1.0.0', 'abc']],
    [{ revisions: ['abc', '2.0.0'], sourcePositions: ['2,1'] }, ['2.0.0', 'abc']],
    [{ revisions: ['2.0.0'], sourceNames: ['chart'] }, ['2.0.0', 'HEAD']],
  ])('%j', (flags, expected) => expect(askedRevisions(twoSources, flags)).toEqual(expected));

  test.each([
    [{ revision: 'abc' }, 'shop has 2 sources'],
    [{ revision: '' }, '--revision is empty'],
    [{ revisions: ['abc'] }, 'each --revisions needs one'],
    [{ revisions: ['abc'], sourcePositions: ['3'] }, 'must be from 1 to 2'],
    [{ revisions: ['abc'], sourceNames: ['vaules'] }, '(did you mean "values"?)'],
  ])('refuses %j', (flags, message) => expect(() => askedRevisions(twoSources, flags)).toThrow(message));

  test('another revision is refused under automated sync, which would undo it', () => {
    const automated = app({ syncPolicy: { automated: {} } });
    expect(() => syncRequest(automated, { revision: 'abc' })).toThrow('automated sync follows HEAD');
    expect(syncRequest(automated, { revision: 'abc', dryRun: true }).sync.revision).toBe('abc');
  });
});

test("flags are laid over the app's own options and retry policy", () => {
  const syncPolicy = {
    syncOptions: ['CreateNamespace=true', 'ServerSideApply=false'],
    retry: { limit: 2, backoff: { factor: 3 } },
  };
  expect(
    syncRequest(app({ syncPolicy }), { serverSide: true, force: true, retryLimit: 4, info: { Reason: 'x' } }),
  ).toEqual({
    sync: {
      syncOptions: ['CreateNamespace=true', 'ServerSideApply=true'],
      syncStrategy: { hook: { force: true } },
    },
    retry: { limit: 4, backoff: { factor: 3 } },
    info: [{ name: 'Reason', value: 'x' }],
  });
  expect(syncRequest(app({ syncPolicy }), { retryLimit: 0 }).retry).toBeUndefined();
});
