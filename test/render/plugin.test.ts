import { expect, onTestFinished, test, vi } from 'vitest';
import { createRepo } from '../support/git.ts';
import { configMap } from '../support/objects.ts';
import { accessWith, failureOf, folderWith, setUp, snapshot, workingTree } from '../support/renderer.ts';

const plugin = (name: string, spec: object) => ({
  apiVersion: 'argoproj.io/v1alpha1',
  kind: 'ConfigManagementPlugin',
  metadata: { name },
  spec,
});
const shell = (script: string) => ({ command: ['sh', '-c'], args: [script] });
const printing = (name: string) => shell(`echo '${JSON.stringify(configMap(name))}'`);
const PRINT_ENV = `console.log(JSON.stringify({ ...${JSON.stringify(configMap('env'))}, data: process.env }))`;

const pluginDir = folderWith({
  'env.yaml': plugin('env', { version: 'v1', generate: { command: [process.execPath, '-e', PRINT_ENV] } }),
  'by-file/plugin.yaml': plugin('by-file', {
    discover: { fileName: './*.in' },
    init: shell('cat map.in > made.yaml; rm map.in'),
    generate: shell('cat made.yaml'),
  }),
  'more.yaml': [
    plugin('by-glob', { discover: { find: { glob: '**/deep.txt' } }, generate: printing('glob') }),
    plugin('by-command', { discover: { find: shell('ls | grep magic') }, generate: printing('command') }),
    plugin('failing', {
      generate: shell(`echo '${JSON.stringify(configMap('half'))}'; echo canary >&2; exit 3`),
    }),
    plugin('fetching', {
      provideGitCreds: true,
      init: shell('git ls-remote $ARGOCD_APP_SOURCE_REPO_URL'),
      generate: printing('fetched'),
    }),
  ],
});
const files = {
  'app/map.in': configMap('made'),
  'glob/a/b/deep.txt': '',
  'command/magic': '',
  'plain/map.yaml': configMap('plain'),
};

test.each([
  ['app', 'made', 'Plugin'],
  ['glob', 'glob', 'Plugin'],
  ['command', 'command', 'Plugin'],
  ['plain', 'plain', 'Directory'],
])('discovery renders %s as %s, in a copy', async (path, name, type) => {
  const { render, dir } = workingTree(files, { pluginDir });
  const before = snapshot(dir);
  expect(await render({ path })).toMatchObject({ names: [name], sourceTypes: [type] });
  expect(snapshot(dir)).toEqual(before);
});

test("a plugin gets the build environment and the operator's variables, and nothing else of ours", async () => {
  vi.stubEnv('TIPHYS_PLUGIN_ENV_REGION', 'north');
  vi.stubEnv('WORKER_TOKEN', 'private');
  onTestFinished(() => void vi.unstubAllEnvs());
  const parameters = [
    { name: 'a-b', string: 's' },
    { name: 'list', array: ['x'] },
    { name: 'map', map: { 'k.1': 'v' } },
  ];
  const source = {
    plugin: { name: 'env-v1', env: [{ name: 'PATH', value: '$ARGOCD_APP_NAME' }], parameters },
  };
  const { data } = await workingTree(files, { pluginDir }).render(source, {
    kubeVersion: 'v1.31.0',
    apiVersions: ['v1', 'apps/v1'],
  });
  expect(data).toMatchObject({
    ARGOCD_APP_NAMESPACE: 'shop',
    ARGOCD_APP_SOURCE_PATH: 'app',
    ARGOCD_APP_PARAMETERS:
      '[{"name":"a-b","string":"s"},{"array":["x"],"name":"list"},{"map":{"k.1":"v"},"name":"map"}]',
    ARGOCD_ENV_PATH: 'web',
    KUBE_VERSION: '1.31.0',
    KUBE_API_VERSIONS: 'v1,apps/v1',
    PARAM_A_B: 's',
    PARAM_LIST_0: 'x',
    PARAM_MAP_K_1: 'v',
    REGION: 'north',
  });
  expect(data).not.toHaveProperty('WORKER_TOKEN');
});

test('provideGitCreds lets a plugin reach its repository', async () => {
  const login = { username: 'deploy', password: 'secret-word' };
  const { url } = await (await createRepo(files)).serve(login);
  const source = { repoURL: url, plugin: { name: 'fetching' } };
  expect(
    (await setUp({ pluginDir }).render(source, { access: accessWith({ url, ...login }) })).names,
  ).toEqual(['fetched']);
});

test.each([
  [{ name: 'env' }, /no plugin named "env" \(did you mean "env-v1"/],
  [{ name: 'by-glob' }, /plugin by-glob do not match plain/],
  [{}, /no plugin match plain/],
  [{ name: 'failing' }, /generate ended with exit code 3: canary/],
])('the plugin %j is an error', (chosen, message) =>
  expect(workingTree(files, { pluginDir }).render({ path: 'plain', plugin: chosen })).rejects.toThrow(
    message,
  ),
);

test("the controller does not repeat a plugin's words", async () => {
  const { message } = await failureOf(
    workingTree(files, { pluginDir, discreet: true }).render({ plugin: { name: 'failing' } }),
  );
  expect(message).toContain('exit code 3');
  expect(message).not.toContain('canary');
});

test('a broken plugin file is an error, since its apps would otherwise render as plain folders', async () => {
  const broken = folderWith({ 'a.yaml': plugin('a', {}) });
  await expect(workingTree(files, { pluginDir: broken }).render()).rejects.toThrow(/a.yaml:1: spec.generate/);
});
