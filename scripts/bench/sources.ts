// The repository's files. Each app has a folder of its own name.
import type { Files } from '../../test/support/git.ts';
import { configMap, deployment, job } from '../../test/support/objects.ts';

export function namesOf(prefix: string, count: number): string[] {
  return Array.from({ length: count }, (_, index) => `${prefix}-${index}`);
}

/** Ten ConfigMaps for each app, spread over `waves`. */
export function configMapApps(names: readonly string[], value: string, waves = 1): Files {
  const metadata = (index: number) =>
    waves > 1 ? { annotations: { 'argocd.argoproj.io/sync-wave': String(index % waves) } } : {};
  return Object.fromEntries(
    names.map((app) => [
      `${app}/all.yaml`,
      namesOf(app, 10).map((name, index) => configMap(name, { value }, metadata(index))),
    ]),
  );
}

function workload(name: string): object[] {
  const service = {
    apiVersion: 'v1',
    kind: 'Service',
    metadata: { name },
    spec: { selector: { app: name }, ports: [{ port: 80 }] },
  };
  const hook = job(`${name}-migrate`, {}, { annotations: { 'argocd.argoproj.io/hook': 'PreSync' } });
  return [configMap(name, { level: 'info' }), service, deployment(name, { replicas: 2 }), hook];
}

/** A Deployment, a Service, a ConfigMap and a PreSync Job for each app; by Helm and by Kustomize in turn. */
export function mixedApps(names: readonly string[]): Files {
  const helm = (name: string): Files => ({
    [`${name}/Chart.yaml`]: { apiVersion: 'v2', name, version: '1.0.0' },
    [`${name}/templates/all.yaml`]: workload('{{ .Release.Name }}'),
  });
  const kustomize = (name: string): Files => ({
    [`${name}/kustomization.yaml`]: {
      resources: ['all.yaml'],
      images: [{ name: 'example/app', newTag: '2' }],
    },
    [`${name}/all.yaml`]: workload(name),
  });
  return Object.assign(
    {},
    ...names.map((name, index) => (index % 2 === 0 ? helm : kustomize)(name)),
  ) as Files;
}
