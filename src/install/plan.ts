import { fieldAt, listAt, textAt } from '../formats/fields.ts';
import type { KubeClient } from '../kube/types.ts';
import type { KubeObject } from '../model/object.ts';
import { TEMPORAL_VERSION } from '../programs/catalog.ts';
import { customResourceDefinitions } from './crds.ts';
import {
  chosenIdentity,
  cloudKeysOf,
  readAccount,
  type CloudIdentity,
  findController,
  findIdentity,
} from './identity.ts';
import { defaultProject, namespaceManifest, workerAccess, workerRef } from './manifests.ts';
import { bundledTemporal, bundledTemporalAddress, TEMPORAL_NAME } from './temporal.ts';
import { workerDeployment } from './worker-deployment.ts';

const TEMPORAL_REPOSITORY = 'temporalio/temporal';

export interface InstallOptions {
  readonly namespace: string;
  readonly skipCrds?: boolean;
  readonly image?: string;
  readonly imagePullSecret?: readonly string[];
  readonly replicas?: number;
  readonly serviceAccount?: string;
  readonly serviceAccountAnnotation?: Readonly<Record<string, string>>;
  readonly temporalAddress?: string;
  /** An address that is used only if no workers are installed yet. */
  readonly firstTemporalAddress?: string;
  readonly temporalImage?: string;
  readonly storageClass?: string;
}

/** The installed settings. They fill in for absent flags, so an upgrade with `--image` alone changes nothing else. */
export interface Found {
  readonly identity?: CloudIdentity;
  readonly pullSecrets?: readonly string[];
  readonly temporalAddress?: string;
  readonly temporalImage?: string;
  readonly replicas?: number;
  readonly accountAnnotations?: Readonly<Record<string, string>>;
}

function podOf(workload: unknown): unknown {
  return fieldAt(workload, 'spec', 'template', 'spec');
}

export function imageOf(workload: unknown): string {
  return textAt(listAt(podOf(workload), 'containers')[0], 'image');
}

export async function findSettings(client: KubeClient, options: InstallOptions): Promise<Found> {
  const workers = await client.get(workerRef(options.namespace));
  const controller =
    options.image === undefined ? undefined : await findController(client, options.namespace);
  const [container] = listAt(podOf(workers), 'containers');
  const address = listAt(container, 'env').find((each) => textAt(each, 'name') === 'TIPHYS_TEMPORAL_ADDRESS');
  const identity = await findIdentity(client, options, workers, controller);
  const account = await readAccount(client, options.namespace, identity.serviceAccount);
  const temporal = await client.get({ ...workerRef(options.namespace), name: TEMPORAL_NAME });
  const temporalImage = imageOf(temporal);
  return {
    identity,
    accountAnnotations: cloudKeysOf(account?.metadata.annotations) as Record<string, string>,
    // A hand-back leaves 0, which must not be kept.
    replicas: Number(fieldAt(workers, 'spec', 'replicas')) || undefined,
    // The default image is upgraded with each of our releases. One that the user chose is kept.
    temporalImage: temporalImage.startsWith(`${TEMPORAL_REPOSITORY}:`) ? undefined : temporalImage,
    pullSecrets: listAt(podOf(workers ?? controller), 'imagePullSecrets').map((each) => textAt(each, 'name')),
    temporalAddress: textAt(address, 'value'),
  };
}

/** What the pods of the workers and of the console share. */
export function podSettings(
  options: InstallOptions,
  found: Found,
): Required<Pick<Found, 'pullSecrets' | 'temporalAddress'>> {
  return {
    pullSecrets: options.imagePullSecret ?? found.pullSecrets ?? [],
    temporalAddress:
      options.temporalAddress ||
      found.temporalAddress ||
      options.firstTemporalAddress ||
      bundledTemporalAddress(options.namespace),
  };
}

/** All that a worker needs in order to start, and with `image` the workers. */
export function workerObjects(options: InstallOptions, found: Found = {}): KubeObject[] {
  const { namespace, image, storageClass, replicas = found.replicas ?? 1 } = options;
  const temporalImage =
    options.temporalImage || found.temporalImage || `${TEMPORAL_REPOSITORY}:${TEMPORAL_VERSION}`;
  const identity = found.identity ?? chosenIdentity(options);
  const base = [
    ...(options.skipCrds ? [] : customResourceDefinitions()),
    namespaceManifest(namespace),
    defaultProject(namespace),
    ...workerAccess(
      namespace,
      identity.serviceAccount,
      options.serviceAccountAnnotation,
      found.accountAnnotations,
    ),
  ];
  if (image === undefined) return base;
  const { pullSecrets, temporalAddress } = podSettings(options, found);
  return [
    ...base,
    ...(temporalAddress === bundledTemporalAddress(namespace)
      ? bundledTemporal({ namespace, image: temporalImage, storageClass, pullSecrets })
      : []),
    ...workerDeployment({ namespace, image, replicas, temporalAddress, identity, pullSecrets }),
  ];
}
