import { expect, test } from 'vitest';
import { identityOf } from '../../src/install/identity.ts';
import { workerObjects } from '../../src/install/plan.ts';
import { isArgoCdController } from '../../src/model/argocd-controllers.ts';

const workload = (pod: object, labels = {}) => ({
  apiVersion: 'apps/v1',
  kind: 'StatefulSet',
  metadata: { name: 'cd-argocd-main', labels },
  spec: { template: { spec: pod } },
});

test.each([
  [{ args: ['/usr/local/bin/argocd-application-controller', '--metrics-port=8082'] }, true],
  [{ command: ['entrypoint.sh', 'argocd-applicationset-controller'] }, true],
  [{ args: ['/usr/local/bin/argocd-server'] }, false],
  [{ command: ['kubectl'], args: ['rollout', 'restart', 'sts', 'argocd-application-controller'] }, false],
])('with its labels renamed, a workload that runs %j is a controller of Argo CD: %s', (container, expected) =>
  expect(isArgoCdController(workload({ containers: [container] }))).toBe(expected),
);

test('workers get the volumes with the credential files that a variable or a cluster names, and keep them', () => {
  const volumes = ['google', 'azure', 'az', 'tls'].map((name) => ({ name, secret: { secretName: name } }));
  const key = { name: 'GOOGLE_APPLICATION_CREDENTIALS', value: '/keys/google/key.json' };
  const controller = workload({
    volumes: [...volumes, { name: 'tools', emptyDir: {} }],
    containers: [
      {
        env: [key, { name: 'AWS_CONFIG_FILE', value: '/keys/tools/config' }],
        volumeMounts: [...volumes, { name: 'tools' }].map(({ name }) => ({
          name,
          mountPath: `/keys/${name}`,
        })),
      },
    ],
  });
  const logins = [JSON.stringify({ env: { AZURE_CLIENT_CERTIFICATE_PATH: '/keys/azure/login.pfx' } })];
  const identity = identityOf(controller, logins);
  expect([identity.env, identity.mounts.map(({ volume }) => volume)]).toEqual([[key], volumes.slice(0, 2)]);
  const workers = workerObjects({ namespace: 'argocd', image: 'tiphys' }, { identity }).findLast(
    ({ kind }) => kind === 'Deployment',
  );
  expect(identityOf(workers!, logins)).toEqual(identity);
});
