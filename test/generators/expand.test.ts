import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { selectPaths } from '../../src/generators/path-patterns.ts';
import { InputError } from '../../src/messages/errors.ts';
import { cluster, expand, list, plain, REPO } from './support.ts';

const FINALIZER = 'resources-finalizer.argocd.argoproj.io';
const matrix = (...generators) => ({ matrix: { generators } });
const merge = (mergeKeys, ...generators) => ({ merge: { mergeKeys, generators } });
const templateWith = (fields, metadata = {}) => ({
  template: {
    metadata: { name: '{{.name}}', ...metadata },
    spec: { project: 'default', destination: { name: 'in-cluster' }, source: { repoURL: REPO }, ...fields },
  },
});
const clusters = [cluster('prod', { env: 'prod' }), cluster('Dev_1', { env: 'dev' })];

describe('an Application', () => {
  test("is in the set's namespace, with the finalizer and without empty fields", async () => {
    const source = { repoURL: REPO, path: '{{.none}}', directory: { recurse: false } };
    const spec = templateWith(
      { source, syncPolicy: { automated: { prune: false } } },
      { namespace: 'other' },
    );
    const { applications, requeueAfterMs } = await expand([list({ name: 'a', none: '' })], { spec });
    expect(applications).toEqual([
      {
        apiVersion: 'argoproj.io/v1alpha1',
        kind: 'Application',
        metadata: { name: 'a', namespace: 'argocd', finalizers: [FINALIZER] },
        spec: { ...spec.template.spec, source: { repoURL: REPO } },
      },
    ]);
    expect(requeueAfterMs).toBeUndefined();
  });

  test('has no finalizer with preserveResourcesOnDeletion', async () => {
    const { applications } = await expand([list({ name: 'a' })], {
      spec: { syncPolicy: { preserveResourcesOnDeletion: true } },
    });
    expect(applications[0].metadata).not.toHaveProperty('finalizers');
  });

  test.each([true, false])('keeps any parameter as text (goTemplate: %s)', async (goTemplate) => {
    const text = fc.oneof(
      fc.string(),
      fc.constantFrom('", "project": "x', '{{name}}{{.name}}', '\nproject: x', '__proto__'),
    );
    const tag = goTemplate ? '{{.text}}' : '{{text}}';
    const sourceWith = (value) => ({
      repoURL: REPO,
      helm: { valuesObject: { [value]: [value, null], gone: null } },
    });
    const spec = { goTemplate, ...templateWith({ source: sourceWith(tag) }, { name: 'a' }) };
    const property = fc.asyncProperty(text, async (value) => {
      const { applications } = await expand([list({ text: value })], { spec });
      // zod leaves out a key called __proto__.
      const expected = value === '__proto__' ? { gone: null } : sourceWith(value).helm.valuesObject;
      expect(applications[0].spec.source.helm.valuesObject).toEqual(expected);
    });
    await fc.assert(property, { seed: 1 });
  });

  test("takes what a generator's template sets, and the rest from the set's", async () => {
    const template = {
      metadata: { labels: { a: 'own' } },
      spec: {
        project: '',
        source: { repoURL: '', path: '{{.name}}' },
        destination: {},
        syncPolicy: { automated: { prune: false } },
      },
    };
    const spec = templateWith(
      { syncPolicy: { automated: { prune: true } } },
      { labels: { a: 'set', b: 'set' } },
    );
    const { applications } = await expand([{ list: { elements: [{ name: 'a' }], template } }], { spec });
    expect(applications[0]).toMatchObject({
      metadata: { labels: { a: 'own', b: 'set' } },
      spec: {
        project: 'default',
        source: { repoURL: REPO, path: 'a' },
        syncPolicy: { automated: { prune: false } },
      },
    });
  });
});

describe('templatePatch', () => {
  const patched = (templatePatch) => expand([list({ name: 'a', prune: true })], { spec: { templatePatch } });

  test('merges, deletes with null, and cannot change the project or the namespace', async () => {
    const { applications } = await patched(`
      metadata: {namespace: other, annotations: null, finalizers: [example.com/own]}
      spec: {project: admin, source: {path: null}, syncPolicy: {automated: {prune: {{.prune}} }}}`);
    expect(applications[0].metadata).toEqual({
      name: 'a',
      namespace: 'argocd',
      finalizers: ['example.com/own', FINALIZER],
    });
    expect(applications[0].spec).toEqual({
      ...templateWith({}).template.spec,
      syncPolicy: { automated: { prune: true } },
    });
  });

  test('may come out empty', async () => {
    expect(await patched('{{if not .prune}}spec: {}{{end}}')).toMatchObject({ names: ['a'], problems: [] });
  });

  test.each([
    ['spec: {source: {helm: {values: "hunter2}}}', 'the output of spec.templatePatch:1: '],
    [
      'spec: {source: {helm: {values: {password: hunter2}}}}',
      'spec.source.helm.values: Invalid input: expected string',
    ],
    [
      'spec: {syncPolicy: {automatd: {}}}',
      'unknown field spec.syncPolicy.automatd (did you mean "automated"?)',
    ],
    ['operation: {sync: {}}', 'may set metadata and spec, not operation'],
    ['[hunter2]', 'must be a map'],
  ])('%s is reported', async (patch, message) => {
    const { names, messages } = await patched(patch);
    expect({ names, messages }).toEqual({ names: [], messages: [expect.stringContaining(message)] });
    expect(messages[0]).not.toContain('hunter2');
  });
});

describe('problems', () => {
  test('one bad element blocks no other, and a contested name goes to nobody', async () => {
    const elements = list(
      { name: 'a' },
      { nmae: 'b' },
      { name: 'Not_A_Name' },
      { name: 'twin' },
      { name: 'twin' },
      { name: 'z' },
    );
    const { names, problems } = await expand([elements], {
      spec: { goTemplateOptions: ['missingkey=error'] },
    });
    expect(names).toEqual(['a', 'z']);
    expect(problems).toEqual([
      {
        stage: 'template',
        message:
          'spec.generators[0].list: elements[1]: spec.template.metadata.name:1:3: map has no entry for key "name"',
      },
      {
        stage: 'validate',
        message: expect.stringContaining('elements[2]: metadata.name "Not_A_Name" is not a valid name'),
      },
      {
        stage: 'validate',
        message: expect.stringContaining('contains applications with duplicate name: twin'),
      },
    ]);
  });

  test('a misspelt generator that the API server has dropped is named from what was applied', async () => {
    const applied = JSON.stringify({ spec: { generators: [list(), { lsit: { elements: [] } }] } });
    const metadata = { annotations: { 'kubectl.kubernetes.io/last-applied-configuration': applied } };
    expect((await expand([list(), {}], { metadata })).messages).toEqual([
      'spec.generators[1]: "lsit" is not a generator (did you mean "list"?)',
    ]);
  });

  const one = list({ name: 'a' });
  test.each([
    [{ cluster: {} }, '"cluster" is not a generator (did you mean "clusters"?)'],
    [{}, 'the entry names no generator'],
    [{ list: { elementsYaml: 'a: b' } }, 'elementsYaml must hold a list'],
    [
      { ...one, selector: { matchExpressions: [{ key: 'a', operator: 'Is' }] } },
      '"Is" on a is not an operator',
    ],
    [matrix(one, { clusters: { selctor: {} } }), 'unknown field selctor (did you mean "selector"?)'],
    [matrix(one), 'a matrix takes two generators, not 1'],
    [matrix(one, { ...one, clusters: {} }), 'the entry names both list and clusters'],
    [matrix(one, matrix(one, matrix(one, one))), 'can be nested only once'],
    [merge(['nmae'], one, list({ name: 'b' })), 'have none of the mergeKeys (nmae)'],
    [merge([], one, one), 'a merge needs mergeKeys'],
    [
      merge(['other'], list({ name: 'a' }, { name: 'b' }), one),
      'elements[0] and elements[1] have the same mergeKeys',
    ],
    [{ git: { repoURL: REPO, revision: '' } }, 'give directories or files'],
    [{ pullRequest: {} }, 'the generator names no provider; use one of github, gitlab, gitea'],
    [{ scmProvider: { awsCodeCommit: {} } }, 'awsCodeCommit is not supported'],
  ])('%j', async (generator, message) => {
    expect(await expand([generator])).toMatchObject({
      names: [],
      messages: [expect.stringContaining(message)],
    });
  });

  test('a plain list names the value that is not a string', async () => {
    const result = await expand([list({ name: 'a', values: { port: 80 } }, { name: 'b' })], {
      name: '{{name}}',
      spec: plain,
    });
    expect(result).toMatchObject({
      names: ['b'],
      messages: [expect.stringContaining('values.port must be a string')],
    });
  });

  test('an abort is thrown, not reported', async () => {
    await expect(expand([one], { signal: AbortSignal.abort(new Error('stopped')) })).rejects.toThrow(
      'stopped',
    );
  });

  const many = (count) => list(...Array.from({ length: count }, (_, index) => ({ name: `a${index}` })));
  test('a thousand elements expand, and their problems are capped', async () => {
    expect((await expand([many(1000)])).names).toHaveLength(1000);
    expect((await expand([many(1000)], { show: '{{nosuch}}' })).problems).toHaveLength(101);
  });

  test('a matrix that is too large is refused', async () => {
    expect(await expand([matrix(many(1000), many(1000))])).toMatchObject({
      names: [],
      messages: [expect.stringContaining('more than 20000 elements')],
    });
  });

  test('any path pattern matches or is refused', () => {
    const pattern = fc
      .array(fc.constantFrom(...'a / * ** ? [ ] ! ^ - \\ { } , . ( | [:alpha:] 😀'.split(' ')))
      .map((parts) => parts.join(''));
    const property = fc.property(
      pattern,
      fc.constantFrom('directory', 'pathspec', 'doublestar'),
      (path, dialect) => {
        try {
          expect(selectPaths(['b/c'], [{ path }, { path: 'b/c' }], dialect)).toEqual(['b/c']);
        } catch (error) {
          expect(error).toBeInstanceOf(InputError);
        }
      },
    );
    fc.assert(property, { seed: 1, numRuns: 2000 });
  });
});

describe('clusters', () => {
  const name = '{{.nameNormalized}}';

  test('the built-in one comes only without a selector, and not twice', async () => {
    const names = async (generator, secrets) =>
      (await expand([{ clusters: generator }], { name, clusters: secrets })).names;
    expect(await names({}, clusters)).toEqual(['dev-1', 'prod', 'in-cluster']);
    expect(
      await names(
        { selector: { matchExpressions: [{ key: 'env', operator: 'NotIn', values: ['dev'] }] } },
        clusters,
      ),
    ).toEqual(['prod']);
    expect(await names({}, [cluster('home', {}, {}, { server: 'https://kubernetes.default.svc' })])).toEqual([
      'home',
    ]);
  });

  test('a missing label is an empty text, and values cannot read each other', async () => {
    const generator = {
      selector: { matchLabels: { env: 'prod' } },
      values: { a: '{{.metadata.labels.env}}', b: '{{.values.a}}' },
    };
    const { shown } = await expand([{ clusters: generator }], {
      name,
      clusters,
      show: '[{{index .metadata.labels "x"}}] {{.values}}',
    });
    expect(shown).toEqual({ prod: '[] map[a:prod b:<no value>]' });
  });

  test('no parameter holds credentials', async () => {
    const annotations = { 'kubectl.kubernetes.io/last-applied-configuration': 'hunter2', team: 'web' };
    const secrets = [cluster('a', {}, { annotations }, { config: 'hunter2' })];
    const { shown } = await expand([{ clusters: {} }], { clusters: secrets, show: '{{toJson .}}' });
    expect(shown.a).toContain('"annotations":{"team":"web"}');
    expect(shown.a).not.toContain('hunter2');
  });

  test('flatList gives all of them or nothing', async () => {
    const options = { clusters, name: 'all', show: '{{range .clusters}}{{.name}} {{end}}' };
    expect((await expand([{ clusters: { flatList: true } }], options)).shown).toEqual({
      all: 'Dev_1 prod in-cluster ',
    });
    const values = { env: '{{upper .metadata.labels.env}}' };
    expect(await expand([{ clusters: { flatList: true, values } }], options)).toMatchObject({
      names: [],
      problems: [{ stage: 'generate' }],
    });
  });

  const decide = (status) =>
    expand(
      [
        {
          clusterDecisionResource: {
            configMapRef: 'duck',
            name: 'place',
            values: { a: 'b' },
            requeueAfterSeconds: 7,
          },
        },
      ],
      {
        clusters,
        show: '{{.server}} {{.score}} {{.values.a}}',
        configMaps: {
          duck: { apiVersion: 'example.com/v1', kind: 'placements', matchKey: 'id', statusListKey: 'picks' },
        },
        listResources: () => [{ kind: 'Placement', metadata: { name: 'place' }, status }],
      },
    );

  test('a decision gives the clusters that are registered', async () => {
    const result = await decide({ picks: [{ id: 'prod', score: 5 }, { id: 'unknown' }] });
    expect(result).toMatchObject({
      names: ['prod'],
      shown: { prod: 'https://prod.example.com 5 b' },
      problems: [],
      requeueAfterMs: 7000,
    });
  });

  test('a decision that is not made yet is not an empty one', async () => {
    expect((await decide(undefined)).messages).toEqual([
      expect.stringContaining('Placement place has no list in status.picks yet'),
    ]);
    expect((await decide({ picks: [] })).messages).toEqual([]);
  });
});

describe('matrix and merge', () => {
  test("the second generator reads the first's parameters, in its values too", async () => {
    const second = {
      clusters: { selector: { matchLabels: { env: '{{.env}}' } }, values: { both: '{{.env}}/{{.name}}' } },
    };
    const { shown } = await expand([matrix(list({ env: 'dev' }, { env: 'prod' }), second)], {
      clusters,
      name: '{{.env}}',
      show: '{{.values.both}}',
    });
    expect(shown).toEqual({ dev: 'dev/Dev_1', prod: 'prod/prod' });
  });

  test('elementsYaml comes from the first generator, and a bad row blocks no other', async () => {
    const rows = list({ team: 'x', apps: [{ name: 'a', team: 'loses' }] }, { team: 'y', apps: 'oops' });
    const result = await expand([matrix(rows, { list: { elementsYaml: '{{toJson .apps}}' } })], {
      show: '{{.team}}',
    });
    expect(result).toMatchObject({ shown: { a: 'x' }, problems: [{ stage: 'generate' }] });
  });

  test('plain templates refuse a parameter with two values', async () => {
    const { messages } = await expand([matrix(list({ name: 'a' }), list({ name: 'b' }))], { spec: plain });
    expect(messages).toEqual([expect.stringContaining('both generators give name')]);
  });

  test('a merge overrides deeply, and a selector sees the result', async () => {
    const base = matrix(
      list({ name: 'a' }, { name: 'b' }, { name: 'c' }),
      list({ size: { cpu: 1, memory: 1 } }),
    );
    const overrides = list(
      { name: 'a', size: { cpu: 2 } },
      { name: 'c', size: { cpu: 0 } },
      { name: 'unmatched' },
    );
    const selector = { matchExpressions: [{ key: 'size.cpu', operator: 'NotIn', values: ['0'] }] };
    const { shown } = await expand([{ ...merge(['name'], base, overrides), selector }], {
      show: '{{.size}}',
    });
    expect(shown).toEqual({ a: 'map[cpu:2 memory:1]', b: 'map[cpu:1 memory:1]' });
  });

  test('a merge gives nothing when an override is partial, so no app falls back to the base', async () => {
    const overrides = matrix(list({ name: 'a' }), { list: { elementsYaml: '[{size: 2}, broken]' } });
    const result = await expand([merge(['name'], list({ name: 'a', size: 1 }), overrides)]);
    expect(result).toMatchObject({
      names: [],
      messages: [expect.stringContaining('elementsYaml[1]: expected a map')],
    });
  });
});

test.each([
  ['target.env', (env: string) => ({ target: { env } })],
  ['labels.example.com/env', (env: string) => ({ labels: { 'example.com/env': env } })],
  ['envs.0', (env: string) => ({ envs: [env] })],
])('the merge key %s reaches into nested parameters', async (key, at) => {
  const namesWith = async (...base: object[]) => {
    const { applications } = await expand([
      merge([key], list(...base), list({ ...at('test'), name: 'merged' })),
    ]);
    return applications.map(({ metadata }) => metadata.name);
  };
  const prod = { ...at('prod'), name: 'prod' };
  expect(await namesWith(prod)).toEqual(['prod']);
  expect(await namesWith(prod, { ...at('test'), name: 'test' })).toEqual(['prod', 'merged']);
});

test('the aliases of a templatePatch count across the apps of a set', async () => {
  const templatePatch = `spec: {source: {helm: {valuesObject: {a: &a [${'1,'.repeat(799)}], b: [${'*a,'.repeat(800)}]}}}}`;
  const { names, messages } = await expand([list({ name: 'a' }, { name: 'b' })], { spec: { templatePatch } });
  expect([names, messages]).toEqual([['a'], [expect.stringContaining('aliases make the file too large')]]);
});
