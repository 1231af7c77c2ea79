// Small manifests. `extra` goes into the object's `metadata`.
import { LOG_ANNOTATION } from '../../src/dev/sandbox/fake-log.ts';
import { OUTCOME_ANNOTATION } from '../../src/dev/sandbox/fake-status.ts';

type Metadata = Record<string, unknown>;

interface PodOptions {
  /** What the stand-in kubelet does with the pods. */
  readonly outcome?: 'fail' | 'hold' | 'crash';
  readonly image?: string;
  /** What they print. It puts them on the node, where a crash is a loop. */
  readonly log?: string;
}

function podTemplate(name: string, { outcome, log, image = 'example/app:1' }: PodOptions, spec = {}) {
  const annotations = {
    ...(outcome && { [OUTCOME_ANNOTATION]: outcome }),
    ...(log && { [LOG_ANNOTATION]: log }),
  };
  return {
    metadata: { labels: { app: name }, ...((outcome ?? log) && { annotations }) },
    spec: { containers: [{ name: 'main', image }], ...spec },
  };
}

export function configMap(name: string, data: Record<string, string> = {}, extra: Metadata = {}) {
  return { apiVersion: 'v1', kind: 'ConfigMap', metadata: { name, ...extra }, data };
}

export function secret(name: string, stringData: Record<string, string>, extra: Metadata = {}) {
  return { apiVersion: 'v1', kind: 'Secret', metadata: { name, ...extra }, stringData };
}

export function deployment(
  name: string,
  options: PodOptions & { replicas?: number } = {},
  extra: Metadata = {},
) {
  const spec = {
    replicas: options.replicas ?? 1,
    selector: { matchLabels: { app: name } },
    template: podTemplate(name, options),
  };
  return { apiVersion: 'apps/v1', kind: 'Deployment', metadata: { name, ...extra }, spec };
}

export function job(name: string, options: PodOptions = {}, extra: Metadata = {}) {
  const spec = { backoffLimit: 0, template: podTemplate(name, options, { restartPolicy: 'Never' }) };
  return { apiVersion: 'batch/v1', kind: 'Job', metadata: { name, ...extra }, spec };
}

/** The CRD of a namespaced `Widget` with any `spec`. With `conditions`, it declares them in a status subresource. */
export function widgetDefinition(group: string, extra: Metadata = {}, { conditions = false } = {}) {
  const open = { type: 'object', 'x-kubernetes-preserve-unknown-fields': true };
  const status = { ...open, properties: { conditions: { type: 'array', items: open } } };
  const properties = { spec: open, ...(conditions && { status }) };
  const schema = { openAPIV3Schema: { type: 'object', properties } };
  return {
    apiVersion: 'apiextensions.k8s.io/v1',
    kind: 'CustomResourceDefinition',
    metadata: { name: `widgets.${group}`, ...extra },
    spec: {
      group,
      scope: 'Namespaced',
      names: { kind: 'Widget', plural: 'widgets' },
      versions: [
        {
          name: 'v1',
          served: true,
          storage: true,
          schema,
          ...(conditions && { subresources: { status: {} } }),
        },
      ],
    },
  };
}

/** No volume is ever bound to it here, so its health does not count. */
export function claim(name: string, annotations: Record<string, string> = {}, spec: object = {}) {
  return {
    apiVersion: 'v1',
    kind: 'PersistentVolumeClaim',
    metadata: { name, annotations: { 'argocd.argoproj.io/ignore-healthcheck': 'true', ...annotations } },
    spec: { accessModes: ['ReadWriteOnce'], resources: { requests: { storage: '1Gi' } }, ...spec },
  };
}

/** Its one claim is `data-NAME-0`. */
export function statefulSet(name: string, whenDeleted: 'Retain' | 'Delete', spec: object = {}) {
  const { replicas, selector, template } = deployment(name).spec;
  const volumeClaimTemplates = [{ metadata: { name: 'data' }, spec: claim('data').spec }];
  const persistentVolumeClaimRetentionPolicy = { whenDeleted };
  return {
    apiVersion: 'apps/v1',
    kind: 'StatefulSet',
    metadata: { name },
    spec: {
      replicas,
      selector,
      template,
      serviceName: name,
      volumeClaimTemplates,
      persistentVolumeClaimRetentionPolicy,
      ...spec,
    },
  };
}
