import type { Application, ApplicationSpec } from '../../../model/application.ts';
import type { ApplicationSet } from '../../../model/applicationset.ts';
import { digestOf } from '../../../formats/digest.ts';
import { Annotation, Finalizer, NOTE_PREFIX } from '../../../model/names.ts';
import { isAutomated } from '../../refresh/rules/auto-sync.ts';
import { keepIgnored, type FieldPath } from './ignore.ts';
import { ownersWith, type OperatorPolicy } from './ownership.ts';

/**
 * The fields of an app that its set manages. The set never writes the operation, the status, or the annotations
 * and finalizers of controllers.
 */
interface Managed {
  readonly metadata: Pick<
    Application['metadata'],
    'labels' | 'annotations' | 'finalizers' | 'ownerReferences'
  >;
  readonly spec: ApplicationSpec;
}

/** The paths that `ignoreApplicationDifferences` matches in the wanted app and in the live one. */
export interface IgnoredPaths {
  readonly wanted: readonly FieldPath[];
  readonly live: readonly FieldPath[];
}

type TextMap = Readonly<Record<string, string>>;

const UNMANAGED_ANNOTATIONS: readonly string[] = [
  Annotation.refresh,
  Annotation.deletionApproved,
  Annotation.confirmed,
  Annotation.hold,
  Annotation.terminated,
  'argocd.argoproj.io/hydrate',
  'notified.notifications.argoproj.io',
];

const isUnmanagedAnnotation = (key: string): boolean =>
  key.startsWith(NOTE_PREFIX) || UNMANAGED_ANNOTATIONS.includes(key);
const isUnmanagedFinalizer = (name: string): boolean =>
  name.startsWith(Finalizer.preDelete) || name.startsWith(Finalizer.postDelete);

function only(map: TextMap | undefined, keeps: (key: string) => boolean): TextMap {
  return Object.fromEntries(Object.entries(map ?? {}).filter(([key]) => keeps(key)));
}

function managedOf({ metadata, spec }: Managed): Managed {
  return {
    metadata: {
      labels: metadata.labels ?? {},
      annotations: only(metadata.annotations, (key) => !isUnmanagedAnnotation(key)),
      finalizers: (metadata.finalizers ?? []).filter((name) => !isUnmanagedFinalizer(name)).toSorted(),
      ownerReferences: metadata.ownerReferences ?? [],
    },
    spec,
  };
}

/** A digest of the app's UID and managed fields. Status changes do not affect it. */
export function managedDigest(app: Application): string {
  return digestOf([app.metadata.uid, managedOf(app)]);
}

/** Returns `live` with its managed fields replaced by those of `wanted`. */
export function withManaged(live: Application, wanted: Managed): Application {
  const { metadata, spec } = managedOf(wanted);
  const annotations = { ...metadata.annotations, ...only(live.metadata.annotations, isUnmanagedAnnotation) };
  const finalizers = [
    ...(metadata.finalizers ?? []),
    ...(live.metadata.finalizers ?? []).filter(isUnmanagedFinalizer),
  ];
  return { ...live, metadata: { ...live.metadata, ...metadata, annotations, finalizers }, spec };
}

/**
 * Disables auto-sync, because the rollout starts the syncs. The rollout still reads `prune` and `selfHeal` from
 * the result, so they are turned off if the template itself disables auto-sync.
 */
function withoutAutoSync(app: Application): ApplicationSpec {
  const policy = app.spec.syncPolicy;
  if (policy?.automated === undefined) return app.spec;
  const prune = policy.automated.prune && isAutomated(app);
  const selfHeal = policy.automated.selfHeal && isAutomated(app);
  return {
    ...app.spec,
    syncPolicy: { ...policy, automated: { ...policy.automated, prune, selfHeal, enabled: false } },
  };
}

/** The Application that the set would create from a generated one. */
export function ownedApplication(set: ApplicationSet, generated: Application): Application {
  const { type, rollingSync } = set.spec.strategy ?? {};
  // Any type but AllAtOnce counts, so that a misspelt `RollingSync` does not deploy every app at once.
  const staged = Boolean(type) && type !== 'AllAtOnce' && (rollingSync?.steps?.length ?? 0) > 0;
  const { name, namespace, labels, annotations, finalizers } = generated.metadata;
  return {
    apiVersion: generated.apiVersion,
    kind: generated.kind,
    metadata: {
      name,
      namespace,
      labels,
      annotations,
      finalizers,
      ownerReferences: ownersWith(set, undefined),
    },
    spec: staged ? withoutAutoSync(generated) : generated.spec,
  };
}

/** The live app updated to match the template, except for preserved and ignored fields. */
export function updatedApplication(
  set: ApplicationSet,
  operator: OperatorPolicy,
  apps: { readonly wanted: Application; readonly live: Application },
  ignored: IgnoredPaths | undefined,
): Application {
  const { wanted, live } = apps;
  const merged = keepIgnored(
    { value: wanted, paths: ignored?.wanted ?? [] },
    { value: live, paths: ignored?.live ?? [] },
  ) as Application;
  const preserved = (field: 'labels' | 'annotations', forAll: readonly string[] = []): TextMap => {
    const keys = new Set([...forAll, ...(set.spec.preservedFields?.[field] ?? [])]);
    return { ...merged.metadata[field], ...only(live.metadata[field], (key) => keys.has(key)) };
  };
  return withManaged(live, {
    metadata: {
      labels: preserved('labels', operator.preservedLabels),
      annotations: preserved('annotations', operator.preservedAnnotations),
      finalizers: merged.metadata.finalizers,
      ownerReferences: ownersWith(set, live),
    },
    spec: merged.spec,
  });
}
