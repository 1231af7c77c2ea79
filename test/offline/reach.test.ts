import { chmodSync, existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { RANDOM_PLACEHOLDER } from '../../src/offline/diff/mask-random.ts';
import { tiphys } from '../support/cli.ts';
import { writeFiles } from '../support/git.ts';
import { configMap, secret } from '../support/objects.ts';
import { findProgram } from '../support/programs.ts';
import { temporaryFolder } from '../support/servers.ts';
import { app, appSet, chart, checkout, diff, outline, URL } from './fixtures.ts';

const FAR_CHART = { repoURL: 'https://charts.example.com', chart: 'far', path: '', targetRevision: '1.0.0' };
const WEB = { 'apps/web.yaml': app('web'), 'web/a.yaml': configMap('a') };
const EDIT = { 'web/a.yaml': configMap('a', { edited: 'true' }) };
const pullRequests = { pullRequest: { github: { owner: 'team', repo: 'deploy' } } };

test.concurrent('only the apps that read an edited file are rendered', async () => {
  const names = ['one', 'two', 'three'];
  const repo = await checkout({
    'apps.yaml': names.map((name) => app(name, { path: 'chart', helm: { valueFiles: [`/${name}.yaml`] } })),
    ...Object.fromEntries(names.map((name) => [`${name}.yaml`, { size: 'small' }])),
    ...chart('chart', JSON.stringify(configMap('{{ .Release.Name }}', { size: '{{ .Values.size }}' }))),
  });
  const dir = temporaryFolder();
  const [helm, log] = [join(dir, 'helm'), join(dir, 'log')];
  writeFiles(dir, { helm: `#!/bin/sh\necho "$3" >> ${log}\nexec ${await findProgram('helm')} "$@"\n` });
  chmodSync(helm, 0o755);
  const run = () =>
    tiphys(['diff', '.', '--base=main', '--offline'], { cwd: repo.dir, env: { TIPHYS_HELM: helm } });
  writeFiles(repo.dir, { 'README.md': 'edited' });
  expect([(await run()).code, existsSync(log)]).toEqual([0, false]);
  writeFiles(repo.dir, { 'two.yaml': { size: 'large' } });
  expect((await run()).stderr).toBe('Applications: 1 changed, 2 unchanged\n');
  expect(readFileSync(log, 'utf8')).toBe('--name-template=two\n'.repeat(2));
});

test.concurrent(
  'what is broken or out of reach elsewhere neither fails a diff nor hides a removal',
  async () => {
    const files = {
      ...WEB,
      'apps/others.yaml': [
        app('far', FAR_CHART),
        app('absent'),
        app(
          'plugin',
          { plugin: {} },
          {},
          { annotations: { 'argocd.argoproj.io/manifest-generate-paths': '.' } },
        ),
        appSet('previews', pullRequests, app('{{number}}', { path: 'previews/{{number}}' })),
      ],
      'apps/old.yaml': app('old', { path: 'web' }),
      'apps/typo.yaml': 'kind: Application\nspec: [',
    };
    const { code, stdout, stderr } = await diff(
      files,
      { ...EDIT, 'apps/old.yaml': null },
      '--strict',
      '-o',
      'json',
    );
    expect({ code, stderr, apps: outline(stdout) }).toEqual({
      code: 1,
      stderr: '',
      apps: [
        ['old removed', 'a removed'],
        ['web changed', 'a changed'],
      ],
    });
  },
);

test.concurrent('what is reached and cannot be checked is named, and fails only with --strict', async () => {
  const sources = [
    { ...FAR_CHART, helm: { valueFiles: ['$values/values.yaml'] } },
    { repoURL: URL, ref: 'values' },
  ];
  const repo = await checkout({
    'apps.yaml': [
      app('far', {}, { source: undefined, sources }),
      appSet('previews', pullRequests, app('{{number}}', { path: 'web', targetRevision: '{{head_sha}}' })),
    ].map((object) => JSON.parse(JSON.stringify(object))),
    'values.yaml': { a: 1 },
    'web/a.yaml': configMap('a'),
  });
  writeFiles(repo.dir, { ...EDIT, 'values.yaml': { a: 2 } });
  const { code, stderr } = await repo.run('diff', '.', '--base=main');
  expect(code).toBe(0);
  expect(stderr).toMatch(
    /2 need the network \(run without --offline.*\): far, previews\n.*Could not be checked: 2/,
  );
  expect((await repo.run('diff', '.', '--base=main', '--strict')).code).toBe(2);
});

test.concurrent(
  'a file that the change breaks fails it once, though an app renders that file too',
  async () => {
    const files = { ...WEB, 'root.yaml': app('root', { path: 'apps' }) };
    const { code, stderr } = await diff(files, { 'apps/web.yaml': 'kind: Application\nspec: [' });
    expect({ code, errors: stderr.match(/^error: .*/gm) }).toEqual({
      code: 2,
      errors: [expect.stringMatching(/^error: apps\/web.yaml:2: /)],
    });
  },
);

test.concurrent('an app that was broken in the same way before is a warning', async () => {
  const { code, stderr } = await diff({ ...WEB, 'web/b.yaml': 'kind: [' }, EDIT);
  expect({ code, stderr }).toEqual({ code: 0, stderr: expect.stringMatching(/^warning: .*as at the base/) });
});

test.concurrent('a change of the settings reaches every app', async () => {
  const settings = (method: string) => ({
    'values.yaml': { configs: { cm: { 'application.resourceTrackingMethod': method } } },
  });
  const { stdout } = await diff(
    { ...WEB, ...settings('annotation') },
    settings('label'),
    '--config=values.yaml',
  );
  expect(stdout).toContain('+    argocd.argoproj.io/instance: web\n');
});

test.concurrent('a change beside a random part shows, in a Secret too', async () => {
  const url = 'db://app:{{ randAlphaNum 12 }}@{{ .Values.host }}';
  const login = `{{ printf "%s@%s" (randAlphaNum 12) .Values.host | b64enc }}`;
  const template = `${JSON.stringify(configMap('a', { url, key: '{{ randBytes 60 }}' }))}
---
${JSON.stringify({ ...secret('b', {}), stringData: undefined, data: { login: 'LOGIN', same: '{{ randAlphaNum 9 | b64enc }}' } }).replace('LOGIN', login)}`;
  const files = { 'app.yaml': app('web'), ...chart('web', template), 'web/values.yaml': { host: 'old' } };
  const { stdout } = await diff(files, { 'web/values.yaml': { host: 'new' } });
  expect(stdout.match(/^[-+].*/gm)).toEqual([
    `-  url: db://app:${RANDOM_PLACEHOLDER}@old`,
    `+  url: db://app:${RANDOM_PLACEHOLDER}@new`,
    '-  login: ++++++++ (before)',
    '+  login: ++++++++ (after)',
  ]);
});

test.concurrent('a comment leads with what would be deleted, and keeps that when it is cut', async () => {
  const prunes = { syncPolicy: { automated: { prune: true } } };
  const annotated = (name: string, annotations: object) => configMap(name, {}, { annotations });
  const files = {
    'apps/web.yaml': app('web', {}, prunes),
    'apps/db.yaml': app('db', {}, {}, { finalizers: ['resources-finalizer.argocd.argoproj.io'] }),
    'apps/orphan.yaml': app('orphan'),
    'db/a.yaml': configMap('db'),
    'orphan/a.yaml': configMap('orphan'),
    'web/a.yaml': [
      configMap('gone', { large: 'x'.repeat(2000) }),
      annotated('kept', { 'argocd.argoproj.io/sync-options': 'Prune=false' }),
      annotated('hook', { 'argocd.argoproj.io/hook': 'PreSync' }),
    ],
  };
  const edits = { 'apps/db.yaml': null, 'apps/orphan.yaml': null, 'web/a.yaml': configMap('new') };
  const { stdout } = await diff(files, edits, '-o', 'markdown', '--max-length=600');
  expect(stdout.length).toBeLessThanOrEqual(600);
  expect(stdout.split('\n').slice(0, 7)).toEqual([
    '## Would delete 2 Applications and 2 resources',
    '',
    '- Application `db`',
    '- Application `orphan`',
    '- `ConfigMap target/db` of `db`, deleted with the app',
    '- `ConfigMap target/gone` of `web`, pruned automatically',
    '',
  ]);
});
