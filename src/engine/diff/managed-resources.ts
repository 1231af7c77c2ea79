import { omit } from '../../apply/difference.ts';
import { isSecret, normalized } from '../../apply/normalize.ts';
import { isRecord } from '../../formats/fields.ts';
import { KubeError } from '../../kube/errors.ts';
import { keyOf, keyText, type KubeObject, type VersionedKey } from '../../model/object.ts';
import type { StepContext } from '../context.ts';
import { eachOf, readLive } from '../destination/live.ts';
import type { AppDestination } from '../destination/open.ts';
import type { Assessed } from '../refresh/assess.ts';
import { type Finding, keyOfEntry } from '../refresh/rules/findings.ts';
import { resourceRequest } from '../source/last-synced.ts';
import { secretMasker } from './rules/mask.ts';

/** One resource of an app, before and after a sync. A Secret's values are masked in every field. */
export interface ManagedResource extends VersionedKey {
  readonly hook: boolean;
  /** Whether a sync that prunes would create, change or delete it. */
  readonly modified: boolean;
  /** The object in the cluster. */
  readonly live?: KubeObject;
  /** The manifest in the source. */
  readonly target?: KubeObject;
  /**
   * The two sides of the diff. They omit status and server-set metadata and, if the resource differs, ignored fields.
   */
  readonly normalizedLive?: KubeObject;
  readonly predicted?: KubeObject;
  /** Why the dry run failed. `predicted` is then an estimate: the target merged over the live object. */
  readonly refusal?: string;
}

type Sides = Pick<ManagedResource, 'normalizedLive' | 'predicted' | 'refusal'>;

const bare = (object: KubeObject): KubeObject => normalized(omit(object, 'status'));

function overlaid(live: unknown, target: unknown): unknown {
  if (!isRecord(live) || !isRecord(target)) return target;
  const fields = Object.entries(target).map(([name, value]) => [name, overlaid(live[name], value)]);
  return { ...live, ...Object.fromEntries(fields) };
}

async function sidesOf(
  context: StepContext,
  dest: AppDestination,
  { differs }: Finding,
  { live, target }: Pick<ManagedResource, 'live' | 'target'>,
): Promise<Sides> {
  if (live === undefined || target === undefined)
    return { normalizedLive: live && bare(live), predicted: target && bare(target) };
  if (!differs) return { normalizedLive: bare(live), predicted: bare(live) };
  const estimate = {
    normalizedLive: bare(live),
    predicted: overlaid(bare(live), bare(target)) as KubeObject,
  };
  if (live.apiVersion !== target.apiVersion)
    return { ...estimate, refusal: `the cluster does not serve ${target.apiVersion}` };
  try {
    const options = dest.app.spec.syncPolicy?.syncOptions ?? [];
    const { before, after } = await context.applier.preview(
      resourceRequest(context, dest, { options }, target, live),
    );
    return { normalizedLive: before, predicted: after };
  } catch (error) {
    if (!(error instanceof KubeError) || error.status === 429) throw error;
    return { ...estimate, refusal: error.message };
  }
}

/** The live and desired states for the findings of `assess`. Only a resource that differs needs a dry run. */
export async function managedResources(
  context: StepContext,
  dest: AppDestination,
  { findings, manifests }: Pick<Assessed, 'findings' | 'manifests'>,
): Promise<ManagedResource[]> {
  const targets = new Map(manifests.map((manifest) => [keyText(keyOf(manifest)), manifest]));
  const view = context.live(dest.cluster.server);
  const resources = await eachOf(findings, async (finding): Promise<ManagedResource[]> => {
    const key = keyOfEntry(finding.resource);
    const { hook = false, status } = finding.resource;
    // Do not read a resource that the project forbids. Its status is Unknown.
    const readable = finding.exists && status !== 'Unknown';
    const live = readable
      ? (view.seen(keyText(key))?.content?.object ?? (await readLive(dest, key)))
      : undefined;
    const target = hook ? undefined : targets.get(keyText(key));
    if (live === undefined && target === undefined) return [];
    const { normalizedLive, predicted, refusal } = await sidesOf(context, dest, finding, { live, target });
    const mask = secretMasker(dest.settings.sensitiveAnnotations);
    return [
      {
        ...key,
        hook,
        modified: !hook && status !== 'Synced',
        target: target && mask(isSecret(target) ? normalized(target) : target),
        live: live && mask(live),
        normalizedLive: normalizedLive && mask(normalizedLive),
        predicted: predicted && mask(predicted),
        refusal,
      },
    ];
  });
  return resources.flat();
}
