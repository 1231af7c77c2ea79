import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { writeYaml } from '../../src/yaml/write.ts';
import { configMap } from '../support/objects.ts';
import { app, chart, checkout, deployment, validate } from './fixtures.ts';
import { ACCEPTED, REFUSED, WIDGET_CRD } from './resources.ts';

const messagesOf = (lines: string[]) => lines.map((line) => line.replace(/^\S+ error: /, ''));

test.concurrent(
  'resources are checked against built-in schemas, and a CRD that lies in the repository',
  async () => {
    const { code, lines } = await validate({
      'app.yaml': app('web'),
      'crds/widget.yaml': WIDGET_CRD,
      'web/all.yaml': [...ACCEPTED, ...REFUSED.map(([object]) => object)],
    });
    expect({ code, messages: messagesOf(lines) }).toEqual({
      code: 1,
      messages: REFUSED.map(([{ kind, metadata }, message]) => `${kind} ${metadata.name}: ${message}`),
    });
  },
);

test.concurrent("a resource's error is at its line in a file, a patch or a template", async () => {
  const bad = (name: string) => deployment(name, { replicas: 'three' });
  const { lines } = await validate({
    'apps.yaml': [app('plain'), app('patched'), app('chart')],
    'plain/a.yaml': [configMap('a'), bad('plain')].map((object) => writeYaml(object)),
    'patched/kustomization.yaml': {
      namePrefix: 'dev-',
      resources: ['a.yaml'],
      patches: [{ path: 'b.yaml' }],
    },
    'patched/a.yaml': deployment('patched', { replicas: 1 }),
    'patched/b.yaml': { ...bad('patched'), spec: { replicas: 'three' } },
    ...chart('chart', `{{- if true }}\n${writeYaml(bad('chart'))}{{- end }}`),
  });
  const second = writeYaml(configMap('a')).split('\n').length;
  expect(lines.map((line) => line.split(': ')[0])).toEqual([
    'chart/templates/all.yaml:7',
    'patched/b.yaml:6',
    `plain/a.yaml:${second + 6}`,
  ]);
});

test.concurrent('a field that the schemas lack is a warning for a newer Kubernetes', async () => {
  const files = { 'app.yaml': app('web'), 'web/a.yaml': deployment('a', {}, { laterField: [] }) };
  expect(await validate(files, '--kube-version=1.35.0')).toMatchObject({
    code: 0,
    lines: [expect.stringContaining('warning')],
  });
});

test.concurrent(
  'a targetRevision that the checkout lacks is an error, unless the clone is shallow',
  async () => {
    const on = (targetRevision: string, index: number) =>
      app(
        `on-${index}`,
        { path: 'web', targetRevision },
        { destination: { name: 'in-cluster', namespace: `n${index}` } },
      );
    const revisions = ['main', 'v1.0.0', '1.x', 'mian', 'v2.0.0', 'abcdef1'];
    const repo = await checkout({ 'apps.yaml': revisions.map(on), 'web/a.yaml': configMap('a') });
    await repo.git('tag', 'v1.0.0');
    const { stdout } = await repo.run('validate', '.');
    expect(stdout.match(/"\S+" is not a branch.*/g)).toEqual([
      '"mian" is not a branch, tag or commit of this checkout (did you mean "main"?)',
      '"v2.0.0" is not a branch, tag or commit of this checkout (did you mean "v1.0.0"?)',
      '"abcdef1" is not a branch, tag or commit of this checkout (git fetch may bring it)',
    ]);
    writeFileSync(join(repo.dir, '.git/shallow'), `${await repo.head()}\n`);
    expect(await repo.run('validate', '.')).toMatchObject({
      code: 0,
      stderr: expect.stringContaining('3 checked, 0 wrong, 3 could not'),
    });
  },
);

const SHARED = {
  'web/a.yaml': [configMap('a'), configMap('hook', {}, { annotations: { 'helm.sh/hook': 'pre-install' } })],
};

test.concurrent('two apps may not claim one resource of one cluster', async () => {
  const elsewhere = { destination: { name: 'prod', namespace: 'target' } };
  const { lines } = await validate({
    ...SHARED,
    'apps/one/app.yaml': app('one', { path: 'web' }),
    'apps/two/app.yaml': [app('two', { path: 'web' }), app('three', { path: 'web' }, elsewhere)],
  });
  expect(lines).toEqual([
    'apps/two/app.yaml:1: error: Application two: claims ConfigMap target/a, as Application one (apps/one/app.yaml:1) does',
  ]);
});

test.concurrent(
  'the apps of two outermost apps are of two installations, and those of one are not',
  async () => {
    const roots = [app('dev'), app('prod')];
    const files = {
      ...SHARED,
      'roots.yaml': roots,
      'dev/a.yaml': app('a', { path: 'web' }),
      'prod/b.yaml': app('b', { path: 'web' }),
    };
    expect((await validate(files)).lines).toEqual([]);
    expect((await validate({ ...files, 'prod/c.yaml': app('c', { path: 'web' }) })).lines).toEqual([
      expect.stringContaining('Application c: claims ConfigMap target/a, as Application b'),
    ]);
  },
);
