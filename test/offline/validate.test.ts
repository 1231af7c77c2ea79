import { expect, test } from 'vitest';
import type { Files } from '../support/git.ts';
import { configMap } from '../support/objects.ts';
import { app, appSet, checkout, clusterSecret, project, URL } from './fixtures.ts';

async function validate(files: Files, ...flags: string[]) {
  const { code, stdout } = await (await checkout(files)).run('validate', '.', ...flags);
  return { code, lines: stdout.split('\n').slice(0, -1) };
}

const has = (...parts: string[]) => parts.map((part) => expect.stringContaining(part));
const NO_RENDER = '--render=none';

test('good files pass, though their clusters, projects and repositories are elsewhere', async () => {
  const elsewhere = { project: 'team', destination: { name: 'prod', namespace: 'a' } };
  const files = {
    'apps.yaml': [app('web'), app('far', { repoURL: 'https://git.example.com/other' }, elsewhere)],
    'web/a.yaml': configMap('a'),
  };
  expect(await validate(files)).toEqual({ code: 0, lines: [] });
});

test('schema faults and misspelt fields come with file, line and the nearest name', async () => {
  const text = `apiVersion: argoproj.io/v1alpha1
kind: Application
metadata:
  name: web
spec:
  project: default
  source:
    repoURL: ${URL}
    targetRevision: 1.10
    helm:
      valuesFiles: [a.yaml]
  destination: {name: in-cluster}
  syncPolicy:
    automated:
      selfheal: true
---
apiVersion: argoproj.io/v1alpha1
kind: Aplication
metadata: {name: db}
`;
  expect(await validate({ 'a.yaml': text })).toEqual({
    code: 1,
    lines: [
      'a.yaml:9: error: Application web: spec.source.targetRevision must be a string, got a number (quote it)',
      'a.yaml:11: error: Application web: unknown field spec.source.helm.valuesFiles (did you mean "valueFiles"?)',
      'a.yaml:15: error: Application web: unknown field spec.syncPolicy.automated.selfheal (did you mean "selfHeal"?)',
      'a.yaml:18: error: Aplication db: unknown kind (did you mean "Application"?)',
    ],
  });
});

test('destinations are checked against the cluster Secrets in the files', async () => {
  const to = (name: string, destination: object) => app(name, {}, { destination });
  const apps = [
    to('good', { name: 'prod' }),
    to('typo', { name: 'prood' }),
    to('both', { name: 'prod', server: 'https://prod.example.com' }),
    to('neither', {}),
  ];
  expect((await validate({ 'a.yaml': [...apps, clusterSecret('prod')] }, NO_RENDER)).lines).toEqual(
    has('(did you mean "prod"?)', "can't have both name and server", 'neither name nor server'),
  );
});

test('project rules are checked, on rendered resources too', async () => {
  const inTeam = (name: string, source = {}, spec = {}) =>
    app(name, { path: 'plain', ...source }, { project: 'team', ...spec });
  const files = {
    'a.yaml': [
      project('team', {
        sourceRepos: [URL],
        destinations: [{ server: 'https://*', namespace: 'target' }],
        syncWindows: [{ kind: 'deny', schedule: 'never', duration: '1h' }],
      }),
      inTeam('good'),
      inTeam('known-by-name-only', {}, { destination: { name: 'prod', namespace: 'target' } }),
      inTeam('repository', { repoURL: 'https://git.example.com/other' }),
      inTeam('namespace', {}, { destination: { name: 'prod', namespace: 'kube-system' } }),
      inTeam('resources', { path: 'wide' }),
      inTeam('project', {}, { project: 'taem', destination: { name: 'in-cluster', namespace: 'own' } }),
    ],
    'plain/a.yaml': configMap('a'),
    'wide/a.yaml': [
      { apiVersion: 'v1', kind: 'Namespace', metadata: { name: 'a' } },
      configMap('a', {}, { namespace: 'other' }),
    ],
  };
  expect((await validate(files)).lines).toEqual(
    has(
      'AppProject team: spec.syncWindows[0]',
      'Application repository: application repo https://git.example.com/other is not permitted',
      'Application namespace: namespace "kube-system"',
      'Application resources: namespace "other"',
      'Application resources: Namespace a is not permitted',
      'project "taem" is not among the AppProjects in the files (did you mean "team"?)',
    ),
  );
});

const annotated = (name: string, annotations: object) => app(name, {}, {}, { annotations });

test('a cycle of depends-on is reported once, and bad annotation values each', async () => {
  const needs = (name: string, others: string) => annotated(name, { 'tiphys.io/depends-on': others });
  const bad = annotated('bad', { 'tiphys.io/sync-timeout': 'ten', 'tiphys.io/rollback-on-failure': 'ture' });
  expect(
    await validate(
      { 'a.yaml': [needs('web', 'db'), needs('db', 'cache'), needs('cache', 'argocd/db'), bad] },
      NO_RENDER,
    ),
  ).toEqual({
    code: 1,
    lines: has('has a cycle: db -> cache -> db', '"ten" is not a duration', '(did you mean "true"?)'),
  });
});

test('warnings fail only with --strict', async () => {
  const files = { 'a.yaml': annotated('web', { 'tiphys.io/depends-on': 'db' }) };
  expect((await validate(files, NO_RENDER)).code).toBe(0);
  const { code, lines } = await validate(files, NO_RENDER, '--strict', '-o', 'json');
  expect({ code, found: JSON.parse(lines.join('')) }).toEqual({
    code: 1,
    found: [
      {
        severity: 'warning',
        file: 'a.yaml',
        line: 6,
        message: 'Application web: depends on "db", which is not among the files',
      },
    ],
  });
});

test('every problem of a rollout is printed', async () => {
  const step = (operator: string, value: string, maxUpdate?: string) => ({
    matchExpressions: [{ key: 'env', operator, values: [value] }],
    maxUpdate,
  });
  const steps = [step('In', 'dev'), step('NotIn', 'prod', 'abc'), step('Exists', 'dev')];
  const template = app('{{env}}', {}, {}, { labels: { env: '{{env}}' } });
  const set = appSet('set', { list: { elements: [{ env: 'dev' }] } }, template, {
    strategy: { type: 'RollingSync', rollingSync: { steps } },
  });
  expect(await validate({ 'a.yaml': set }, NO_RENDER)).toEqual({
    code: 1,
    lines: has(
      "Application 'dev' is selected by multiple steps: (1-2)",
      'Step 2 has an invalid maxUpdate value: abc',
      "Step 3 has invalid matchExpression operators: Exists. Supported Operators are 'In' and 'NotIn'",
      'warning: ApplicationSet set: Steps [3] have no applications matching their criteria',
    ),
  });
});

test("two different apps of one name are an error, but a chart's templates and a patch are no apps", async () => {
  const files = {
    'a.yaml': app('web'),
    'b.yaml': app('web', { path: 'other' }),
    'chart/Chart.yaml': 'name: chart',
    'chart/templates/a.yaml': 'kind: Application\n{{ if }}',
    'overlay/kustomization.yaml': { patches: [{ path: 'patches/a.yaml' }] },
    'overlay/patches/a.yaml': { ...app('web'), spec: { project: 'other' } },
  };
  expect((await validate(files, NO_RENDER)).lines).toEqual([
    'b.yaml:1: error: Application web: is also defined at a.yaml:1, which takes precedence',
  ]);
});
