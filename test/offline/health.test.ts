import { describe, expect, test } from 'vitest';
import { writeYaml } from '../../src/yaml/write.ts';
import { configMap, temporaryFolder, tiphys, widgetDefinition, writeFiles } from '../support/index.ts';

const cwd = temporaryFolder('health');
const rollout = {
  apiVersion: 'argoproj.io/v1alpha1',
  kind: 'Rollout',
  metadata: { name: 'web', namespace: 'shop' },
  status: { phase: 'Degraded', message: 'aborted' },
};
const widget = (metadata = {}, status?) => ({
  apiVersion: 'example.com/v1',
  kind: 'Widget',
  metadata: { name: 'w', ...metadata },
  status,
});
const ready = widget({}, { conditions: [{ type: 'Ready', status: 'True' }] });
const lua = (message) => `return { status = "Suspended", message = "${message}" }`;
writeFiles(cwd, {
  'rollout.yaml': writeYaml(rollout),
  'argocd-cm.yaml': writeYaml(
    configMap('argocd-cm', { 'resource.customizations.health.argoproj.io_Rollout': lua('mine') }),
  ),
  'scripts/argoproj.io/Rollout/health.lua': lua('folder'),
  'crd.json': JSON.stringify(widgetDefinition('example.com', {}, { conditions: true })),
  'prose.yaml': 'Dear reader',
  'empty.yaml': '',
  'kindless.yaml': `${writeYaml(rollout)}---\napiVersion: v1\n`,
  'broken.yaml': 'kind: [',
});
const health = (args, input?) => tiphys(['health', ...args], { cwd, input: JSON.stringify(input) });
const json = async (args, input?) => JSON.parse((await health([...args, '-o', 'json'], input)).stdout);

describe.concurrent('tiphys health', () => {
  test("judges files and kubectl's Lists in input order, and says who judged", async () => {
    const list = { apiVersion: 'v1', kind: 'List', items: [ready, configMap('settings')] };
    expect(await json(['-', 'rollout.yaml'], list)).toEqual([
      {
        apiVersion: 'example.com/v1',
        kind: 'Widget',
        namespace: '',
        name: 'w',
        status: 'Healthy',
        message: '',
        rule: 'conventions',
      },
      {
        apiVersion: 'v1',
        kind: 'ConfigMap',
        namespace: '',
        name: 'settings',
        status: null,
        message: '',
        rule: null,
      },
      {
        apiVersion: 'argoproj.io/v1alpha1',
        kind: 'Rollout',
        namespace: 'shop',
        name: 'web',
        status: 'Degraded',
        message: 'status.phase is Degraded: aborted',
        rule: 'built-in rule for Argo Rollouts',
      },
    ]);
  });

  test('prints a table, and exits with 0 whatever the health', async () => {
    const { code, stdout } = await health(['rollout.yaml']);
    expect(code).toBe(0);
    expect(stdout).toMatch(
      /^KIND +NAMESPACE +NAME +HEALTH +RULE +MESSAGE\nRollout +shop +web +Degraded +built-in rule/,
    );
  });

  test.each([
    [['--health-scripts', 'scripts'], 'folder'],
    [['--health-scripts', 'scripts', '--config', 'argocd-cm.yaml'], 'mine'],
  ])('lets scripts come first: %j', async (flags, message) => {
    expect(await json(['rollout.yaml', ...flags])).toMatchObject([
      { status: 'Suspended', message, rule: 'script for argoproj.io/Rollout' },
    ]);
  });

  test('takes a CRD from --config for that of a cluster', async () => {
    const young = widget({ creationTimestamp: new Date(Date.now() + 3_600_000).toISOString() });
    expect(await json(['-'], young)).toMatchObject([{ status: null }]);
    expect(await json(['-', '--config', 'crd.json'], young)).toMatchObject([{ status: 'Progressing' }]);
  });

  test.each([
    [['rolout.yaml'], 'rolout.yaml: no such file or folder (did you mean "rollout.yaml"?)'],
    [['scripts'], 'scripts: is a folder'],
    [['prose.yaml'], 'prose.yaml:1: expected a Kubernetes object'],
    [['empty.yaml'], 'empty.yaml: holds no object'],
    [['kindless.yaml'], 'kindless.yaml:10: kind is missing'],
    [['broken.yaml'], 'broken.yaml:1:'],
    [['--health-scripts', 'nowhere'], 'cannot read the health scripts in nowhere'],
  ])('refuses %j and prints no result', async (args, message) => {
    expect(await health(['rollout.yaml', ...args])).toEqual({
      code: 2,
      stdout: '',
      stderr: expect.stringContaining(message),
    });
  });
});
