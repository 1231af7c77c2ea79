// The short words in which scenarios are written.
import { Annotation, ARGO_API_VERSION, Finalizer, IN_CLUSTER } from '../../../src/model/names.ts';
import { configMap } from '../../support/objects.ts';

export { deployment, job, secret, widgetDefinition } from '../../support/objects.ts';

/** Metadata with these annotations. */
export const marked = (...annotations: object[]) => ({ annotations: Object.assign({}, ...annotations) });
export const wave = (number: number) => ({ [Annotation.syncWave]: String(number) });
export const options = (text: string) => ({ [Annotation.syncOptions]: text });
export const hook = (phase: string, policy?: string) => ({
  [Annotation.hook]: phase,
  ...(policy && { [Annotation.hookDeletePolicy]: policy }),
});

export const map = (name: string, value = '1', ...annotations: object[]) =>
  configMap(name, { value }, annotations.length > 0 ? marked(...annotations) : {});
export const holding = (value: string) => ({ data: { value } });
export const plain = (apiVersion: string, kind: string, name: string, fields: object = {}) => ({
  apiVersion,
  kind,
  metadata: { name },
  ...fields,
});
export const widget = (spec: object, metadata: object = {}) =>
  plain('$ID.example.com/v1', 'Widget', 'w', { metadata: { name: 'w', ...metadata }, spec });

/** A commit that makes these the whole app. */
export const only = (...objects: object[]) => ({ 'app.yaml': objects });

export const CASCADING = { finalizers: [Finalizer.resources] };
export const AUTOMATED = { automated: { prune: true, selfHeal: true } };
export const GOOD = { sync: 'Synced', health: 'Healthy', phase: 'Succeeded' } as const;

/** The most usual step. */
export const synced = (...objects: object[]) => ({
  commit: only(...objects),
  sync: { prune: true },
  expect: GOOD,
});

export const otherApp = (name: string, path: string, metadata: object = {}) => ({
  apiVersion: ARGO_API_VERSION,
  kind: 'Application',
  metadata: { name: `$ID-${name}`, namespace: '$HOME', ...metadata },
  spec: {
    project: 'default',
    source: { repoURL: '$REPO', path, targetRevision: 'HEAD' },
    destination: { server: IN_CLUSTER.server, namespace: '$ID' },
    syncPolicy: { automated: {} },
  },
});
