import { Annotation, FIELD_MANAGER } from './names.ts';
import { type KubeObject, keyOf, type NamespacedName } from './object.ts';
import type { Tracking } from './settings.ts';

const LABEL_VALUE_LIMIT = 63;

type Marked = Pick<KubeObject, 'apiVersion' | 'kind' | 'metadata'>;

/**
 * The app's name in tracking annotations and labels. An app outside the controller's namespace is
 * `namespace_name`.
 */
export function instanceName(app: NamespacedName, controllerNamespace: string): string {
  return app.namespace === controllerNamespace || app.namespace === ''
    ? app.name
    : `${app.namespace}_${app.name}`;
}

export function appOfInstance(instance: string, controllerNamespace: string): NamespacedName {
  const cut = instance.indexOf('_');
  return cut < 0
    ? { namespace: controllerNamespace, name: instance }
    : { namespace: instance.slice(0, cut), name: instance.slice(cut + 1) };
}

/**
 * Adds the app's tracking annotation or label to a manifest. `namespace` is the destination's, used if the
 * manifest has none.
 */
export function markAsOwned(
  object: KubeObject,
  instance: string,
  namespace: string,
  tracking: Tracking,
): KubeObject {
  const metadata = { ...object.metadata };
  if (tracking.method !== 'label') {
    const key = keyOf(object);
    const id = `${instance}:${key.group}/${key.kind}:${key.namespace || namespace}/${key.name}`;
    metadata.annotations = { ...metadata.annotations, [Annotation.trackingId]: id };
  }
  if (tracking.installationId !== '' && tracking.method !== 'label') {
    metadata.annotations = { ...metadata.annotations, [Annotation.installationId]: tracking.installationId };
  }
  if (tracking.method !== 'annotation') {
    const value =
      tracking.method === 'label'
        ? instance
        : instance.slice(0, LABEL_VALUE_LIMIT).replace(/[^a-zA-Z0-9]+$/, '');
    metadata.labels = { ...metadata.labels, [tracking.labelKey]: value };
  }
  return { ...object, metadata };
}

/**
 * Whether Argo CD applied this object under label tracking. False if someone removed the tracking annotation
 * by hand to release the object, which the last-applied annotation reveals.
 */
function wasAppliedWithLabel({ metadata }: Marked): boolean {
  const lastApplied = metadata.annotations?.[Annotation.lastApplied];
  return (
    metadata.annotations?.[Annotation.trackingId] === undefined &&
    !lastApplied?.includes(Annotation.trackingId) &&
    (metadata.managedFields ?? []).some(({ manager }) => manager === FIELD_MANAGER)
  );
}

/**
 * The instance name of the app that tracks a live object. A copy, whose tracking ID names another object, has
 * no owner.
 */
export function ownerOf(live: Marked, tracking: Tracking): string | undefined {
  if (tracking.method === 'label' || (tracking.formerlyByLabel && wasAppliedWithLabel(live)))
    return live.metadata.labels?.[tracking.labelKey];
  const annotations = live.metadata.annotations ?? {};
  if ((annotations[Annotation.installationId] ?? '') !== tracking.installationId) return undefined;
  const parts = /^([^:]+):([^/:]*)\/([^:]+):([^/]*)\/(.*)$/s.exec(annotations[Annotation.trackingId] ?? '');
  if (parts === null) return undefined;
  const [, instance, group, kind, namespace, name] = parts;
  const key = keyOf(live);
  const sameNamespace = key.namespace === '' || namespace === key.namespace;
  return group === key.group && kind === key.kind && name === key.name && sameNamespace
    ? instance
    : undefined;
}
