import { expect, test } from 'vitest';
import { tiphys } from '../support/cli.ts';
import { writeFiles } from '../support/git.ts';
import { configMap } from '../support/objects.ts';
import { temporaryFolder } from '../support/servers.ts';
import { app, appSet, chart, namesOf, objectsOf, URL } from './fixtures.ts';

const CHARTS = 'https://charts.example.com';
const dir = temporaryFolder();
writeFiles(dir, {
  'all.yaml': [
    configMap('web'),
    app('web', { path: 'elsewhere', targetRevision: 'v9.0.0', helm: { valueFiles: ['/values/prod.yaml'] } }),
    app('from-repository', { repoURL: CHARTS, path: undefined, chart: 'chart', targetRevision: '1.0.0' }),
    app(
      'two',
      {},
      {
        source: undefined,
        sources: [
          { repoURL: URL, path: 'chart', helm: { valueFiles: ['$values/values/prod.yaml'] } },
          { repoURL: URL, ref: 'values' },
          { repoURL: URL, path: 'plain' },
        ],
      },
    ),
    app('invalid', { directory: { recurse: 'yes' } }),
    appSet('set', { list: { elements: [{ env: 'dev' }] } }, app('made-{{env}}', { path: 'plain' })),
  ],
  ...chart('chart', JSON.stringify(configMap('{{ .Release.Name }}', { env: '{{ .Values.env }}' }))),
  'values/prod.yaml': { env: 'prod' },
  'plain/a.yaml': configMap('plain'),
});

const manifests = (name: string, ...flags: string[]) =>
  tiphys(['app', 'manifests', name, '--local-app-manifest', 'all.yaml', '--offline', ...flags], { cwd: dir });

test('the name picks the app among any documents, and --local replaces its path', async () => {
  const { code, stdout, stderr } = await manifests('web', '--local', './chart', '--local-repo-root', '.');
  expect({ code, stderr }).toEqual({ code: 0, stderr: '' });
  expect(objectsOf(stdout)).toMatchObject([
    { metadata: { name: 'web', namespace: 'target' }, data: { env: 'prod' } },
  ]);
});

test.each([
  ['a chart from a repository', 'from-repository', ['--local=chart'], ['from-repository']],
  ['an app of several sources', 'two', ['--local=chart'], ['two', 'plain']],
  ['a generated app', 'argocd/made-dev', ['--local-repo-root=.'], ['plain']],
])('%s renders from local files', async (_, name, flags, names) => {
  const { stdout, stderr } = await manifests(name, ...flags);
  expect({ stderr, names: namesOf(stdout) }).toEqual({ stderr: '', names });
});

test.each([
  [
    'wep',
    [],
    'no Application named "wep" in all.yaml (did you mean "web"?); found: web, from-repository, two, made-dev',
  ],
  ['invalid', [], 'Application invalid: spec.source.directory.recurse must be true or false'],
  ['web', ['--local=chart', '--local-repo-root=plain'], '--local chart is outside --local-repo-root plain'],
  ['web', ['--local=absent'], '--local: absent is not a folder'],
  ['two', ['--local=values'], 'cannot tell which source of two'],
])('%s with %j is refused', async (name, flags, message) => {
  expect(await manifests(name, ...flags)).toEqual({
    code: 2,
    stdout: '',
    stderr: expect.stringContaining(message),
  });
});

test('a flag for files is not dropped in silence for an app in a cluster', async () => {
  const { stderr } = await tiphys(['app', 'manifests', 'web', '--config=all.yaml'], { cwd: dir });
  expect(stderr).toBe('error: --config needs --local-app-manifest FILE\n');
});
