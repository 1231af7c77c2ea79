/** A Deployment with no pods. */
export function workload(name: string, container: object = {}, spec: object = {}, others: object[] = []) {
  const template = {
    metadata: { labels: { app: name } },
    spec: { containers: [...others, { name: 'main', image: 'example/app:1', ...container }] },
  };
  const own = { replicas: 0, paused: true, selector: { matchLabels: { app: name } }, template };
  return { apiVersion: 'apps/v1', kind: 'Deployment', metadata: { name }, spec: { ...own, ...spec } };
}

export function service(name: string, ports: object[], spec: object = {}) {
  return { apiVersion: 'v1', kind: 'Service', metadata: { name }, spec: { ports, ...spec } };
}
