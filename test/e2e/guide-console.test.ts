// Runs the commands of docs/guides/shared-console.md. Pods only pretend to run here: console-sign-in.test.ts signs in.
import { expect, test } from 'vitest';
import { blocksOf, DEFINE_TIPHYS } from '../support/guides.ts';
import { output, useWorld } from '../support/index.ts';

const world = await useWorld({ worker: false });

test('the guide installs the console with its Secret, and gives each group its role', async () => {
  const shop = await world.createNamespace();
  const { kubeconfig } = world.cluster;
  const env = {
    ...world.env,
    KUBECONFIG: kubeconfig,
    KUBECACHEDIR: `${kubeconfig}.cache`,
    CLIENT_SECRET: 'open',
  };
  const sh = (script: string) => output('sh', ['-ec', `${DEFINE_TIPHYS}\n${script}`], { env });
  const commands = blocksOf('guides/shared-console').join('');
  await sh(commands.replaceAll('-n argocd', `-n ${world.namespace}`).replaceAll('-n shop', `-n ${shop}`));

  const { spec } = (await world.get('apps/Deployment', 'tiphys-console', world.namespace))!;
  const [container] = spec.template.spec.containers;
  expect(spec.replicas).toBe(2);
  expect(container.env).toContainEqual({ name: 'TIPHYS_PUBLIC_URL', value: 'https://tiphys.example.com' });
  expect(container.envFrom.map(({ secretRef }) => secretRef?.name)).toContain('tiphys-console');
  expect((await world.get('Service', 'tiphys-console', world.namespace))!['spec'].ports[0].port).toBe(80);

  const may = (group: string, action: string, namespace = world.namespace) =>
    sh(`kubectl auth can-i ${action} -n ${namespace} --as ana --as-group ${group} || true`);
  const answers = await Promise.all([
    may('developers', 'list applications'),
    may('developers', 'patch applications'),
    may('developers', 'list pods', shop),
    may('approvers', 'patch applicationsets'),
  ]);
  expect(answers.map((answer) => answer.trim())).toEqual(['yes', 'no', 'yes', 'yes']);
});
