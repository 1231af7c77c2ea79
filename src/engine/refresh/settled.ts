import { compareText } from '../../formats/compare-text.ts';
import { digestOf } from '../../formats/digest.ts';
import { timestamp } from '../../formats/duration.ts';
import type { Application } from '../../model/application.ts';
import type { ClusterInfo } from '../../model/cluster.ts';
import { Annotation } from '../../model/names.ts';
import { keyText } from '../../model/object.ts';
import { signaturePolicyOf } from '../../model/signature-policy.ts';
import { sourcesOf } from '../../model/target.ts';
import { instanceName } from '../../model/tracking.ts';
import type { Wake } from '../../model/wake.ts';
import { recordOf } from '../../state/app-record.ts';
import { type AppChange, appRefOf } from '../../state/applications.ts';
import type { StepContext } from '../context.ts';
import type { Version } from '../destination/live-view.ts';
import { permittedCluster } from '../destination/resolve.ts';
import { openDestination } from '../destination/open.ts';
import { permittedAccess } from '../source/revision.ts';
import { isAtRest, ownPartOf, type Settled, SETTLED_FOR_MS, settledOf } from './rules/settled.ts';

/**
 * An app is settled if it is Synced and has nothing pending. Its record then holds a fingerprint of
 * everything that the comparison depended on. While the fingerprint matches, a worker restart or an unrelated
 * commit needs no refresh. This is only an optimization: any doubt or error leads to a refresh.
 */

/**
 * Digests everything that a comparison depends on except the live resources and the source files. Returns
 * undefined if the project requires signatures, because every new commit must then be verified.
 */
async function rulesDigest(
  context: StepContext,
  app: Application,
  cluster: ClusterInfo,
): Promise<string | undefined> {
  const { project, settings } = await permittedAccess(context, app, sourcesOf(app.spec));
  if (sourcesOf(app.spec).some((source) => signaturePolicyOf(project, source))) return undefined;
  const { sourceTypes, sourceType } = app.status ?? {};
  // A chart's output can depend on the cluster's version and APIs.
  const isPlain = (sourceTypes ?? [sourceType]).every((type) => type === 'Directory');
  const apis = isPlain
    ? undefined
    : await (await openDestination(context, app, cluster)).client.capabilities();
  const configured = [context.rulesVersion, context.inherited, settings.digest, project.spec, cluster];
  return digestOf([configured, apis?.kubeVersion, apis?.apisDigest, ownPartOf(app)]).slice(0, 16);
}

function resourcesDigest(
  context: StepContext,
  app: Application,
  server: string,
  by: 'steps' | 'watches',
): string {
  const view = context.live(server);
  const instance = instanceName(appRefOf(app), context.namespace);
  const keys = [...(app.status?.resources ?? []), ...view.ownedBy(instance)];
  const versionOf = (id: string): Version | undefined => {
    if (by === 'watches') return view.watched.get(id) ?? { uid: undefined, resourceVersion: undefined };
    return view.seen(id)?.app === instance ? view.seen(id) : undefined;
  };
  const versions = [...new Set(keys.map((key) => keyText(key)))].toSorted(compareText).flatMap((id) => {
    const version = versionOf(id);
    if (version === undefined) return [[id, 'not read']];
    return version.resourceVersion === undefined ? [] : [[id, version.uid, version.resourceVersion]];
  });
  const isBroken = by === 'watches' && keys.some(({ kind = '' }) => view.brokenKinds.has(kind));
  return isBroken ? '' : digestOf(versions).slice(0, 16);
}

/**
 * Returns the fingerprint to store with a comparison, or undefined if the app is not settled.
 *
 * If the status is unchanged, the old fingerprint is kept even when resource versions have moved. Otherwise a
 * resource that changes constantly would cause a write to its app each time. The sweep later notices the
 * mismatch and requests `checkLive`, which updates the fingerprint.
 */
export async function settle(
  context: StepContext,
  before: Application,
  { status = before.status, finalizers = before.metadata.finalizers }: AppChange,
  { cluster, recheck }: { readonly cluster: ClusterInfo; readonly recheck: Pick<Wake, 'checkLive'> },
): Promise<Settled | undefined> {
  const { [Annotation.refresh]: _, ...annotations } = before.metadata.annotations ?? {};
  const metadata = { ...before.metadata, annotations, finalizers: finalizers && [...finalizers] };
  const app = { ...before, metadata, status };
  if (!isAtRest(app)) return undefined;
  const resources = resourcesDigest(context, app, cluster.server, 'steps');
  const rules = await rulesDigest(context, app, cluster);
  const earlier = recordOf(before).settled;
  if (rules === earlier?.rules && status === before.status && !recheck.checkLive) return earlier;
  return rules === undefined ? undefined : { rules, resources, at: timestamp(Date.now()) };
}

/**
 * Returns why an app needs a refresh even if its files are unchanged, or undefined if it needs none. With
 * `watched`, the versions of its live resources are checked too.
 */
export async function doubtAbout(
  context: StepContext,
  app: Application,
  { watched }: { readonly watched: boolean },
): Promise<string | undefined> {
  const settled = settledOf(app);
  if (settled === undefined) return 'it is not settled';
  if (!(Date.now() - Date.parse(settled.at) < SETTLED_FOR_MS)) return 'it was last compared over a day ago';
  try {
    const cluster = await permittedCluster(context, app, app.spec.destination, 'recent');
    if (settled.rules !== (await rulesDigest(context, app, cluster)))
      return 'the app, its project, its cluster, the settings or Tiphys changed';
    if (watched && settled.resources !== resourcesDigest(context, app, cluster.server, 'watches'))
      return 'one of its resources changed';
    return undefined;
  } catch {
    context.scope.signal?.throwIfAborted();
    return 'its project, cluster or settings cannot be used';
  }
}
