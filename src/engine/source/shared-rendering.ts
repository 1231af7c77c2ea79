import type { Rendering, RenderRequest } from '../../render/types.ts';
import { recordOf } from '../../state/app-record.ts';
import { appRefOf } from '../../state/applications.ts';
import { loadSibling, storeRendering } from '../../state/renderings.ts';
import { loadValue, recallValue, type Stored, type ValueName } from '../../state/stored-values.ts';
import type { StepContext } from '../context.ts';
import type { AppDestination } from '../destination/open.ts';
import { asDeployed } from './deployed.ts';
import type { MadeRendering } from './made-rendering.ts';

const UNHEARD_FAILURE_MS = 30_000;

export interface SharedRendering extends MadeRendering {
  /** The `id` of `Wanted`. A stored rendering appends `/` and the digest of its content. */
  readonly id: string;
}

export interface Wanted {
  /** The digest of everything that the rendering depends on. */
  readonly id: string;
  /** The digest of the app's inputs alone. */
  readonly inputs: string;
  readonly request: RenderRequest;
  /** The `id` of the `SharedRendering` that the previous step used, if any. */
  readonly known: string | undefined;
}

async function make(context: StepContext, { request }: Wanted): Promise<MadeRendering> {
  const further = new Set<string>();
  const permitsRepository = (url: string): boolean => {
    const permitted = request.permitsRepository?.(url) ?? true;
    if (permitted) further.add(url);
    return permitted;
  };
  return {
    ...(await context.renderer.render({ ...request, permitsRepository })),
    furtherRepositories: [...further],
  };
}

/**
 * Renders once for all concurrent callers. The work outlives its step, so the regular activity that replaces
 * a slow local one can join it. A failure is kept until a step that is still running has received it, or for
 * 30 s. Otherwise a slow, failing rendering would be restarted forever without its error being reported.
 */
async function makeOnce(context: StepContext, wanted: Wanted): Promise<MadeRendering> {
  const { id, request } = wanted;
  const { memos, scope } = context;
  const key = `${id}/${request.refetchCharts === true}`;
  const work = memos.renderingsUnderWay.get(key) ?? make(context, wanted);
  memos.renderingsUnderWay.set(key, work);
  const forget = (): void => {
    if (memos.renderingsUnderWay.get(key) === work) memos.renderingsUnderWay.delete(key);
  };
  try {
    const made = await work;
    if (memos.renderings.peek(id) !== made) memos.renderings.set(id, made.reproducible ? made : undefined);
    forget();
    return made;
  } catch (error) {
    setTimeout(forget, UNHEARD_FAILURE_MS).unref();
    scope.signal?.throwIfAborted();
    forget();
    throw error;
  }
}

/** Plain directories are reproducible and never stored, so the Secret lookup can be skipped for them. */
function mayBeStored({ app: { status } }: AppDestination, remembered: Rendering | undefined): boolean {
  const types = remembered?.sourceTypes ?? status?.sourceTypes ?? [status?.sourceType];
  return types.some((type) => type && type !== 'Directory');
}

/**
 * Ignores a failed read in read-only mode, because a CLI user may not be allowed to read the controller's
 * Secrets.
 */
function ifReadable<Value>({ readOnly }: StepContext, read: Promise<Value>): Promise<Value | undefined> {
  return readOnly ? read.catch(() => undefined) : read;
}

/** Returns the rendering with this `id` if this worker has it in memory. */
export function recallRendering(
  context: StepContext,
  id: string,
): Stored<MadeRendering> | MadeRendering | undefined {
  const [inputs = '', digest] = id.split('/');
  return digest ? recallValue<MadeRendering>(context, digest) : context.memos.renderings.get(inputs);
}

async function find(
  context: StepContext,
  dest: AppDestination,
  name: ValueName,
  known: string | undefined,
): Promise<Stored<MadeRendering> | MadeRendering | undefined> {
  const remembered = context.memos.renderings.get(name.id);
  const same = known?.split('/')[0] === name.id ? recallRendering(context, known) : undefined;
  if (same || !mayBeStored(dest, remembered)) return same ?? remembered;
  const stored = await ifReadable(context, loadValue<MadeRendering>(context, name));
  return stored ?? remembered;
}

/**
 * True if the rendering was made without a plugin, and Argo CD has since discovered one for the source
 * (between a hand-back and a new take-over).
 */
function lacksPlugin(
  { needsPlugin = [] }: RenderRequest,
  found: Stored<MadeRendering> | MadeRendering,
): boolean {
  const { sourceTypes } = 'digest' in found ? found.value : found;
  return needsPlugin.some((isNeeded, index) => isNeeded && sourceTypes[index] !== 'Plugin');
}

/**
 * Returns the rendering that all workers use for a set of inputs. A reproducible rendering is only cached in
 * memory. Any other, such as a chart with random passwords, is stored in a Secret, and the first writer wins.
 */
export async function sharedRendering(
  context: StepContext,
  dest: AppDestination,
  wanted: Wanted,
): Promise<SharedRendering> {
  const { id, request } = wanted;
  const name: ValueName = { app: appRefOf(dest.app), kind: 'rendering', id };
  const named = (found: Stored<MadeRendering> | MadeRendering): SharedRendering =>
    'digest' in found ? { ...found.value, id: `${id}/${found.digest}` } : { ...found, id };
  const { foreignSyncAt } = recordOf(dest.app);
  // A rendering from before Argo CD's last sync is outdated: that sync deployed new passwords, which must be
  // kept.
  const isOutdated = (some: Stored<MadeRendering> | MadeRendering | undefined): boolean =>
    some !== undefined && 'digest' in some && (some.value.foreignSyncAt ?? '') < (foreignSyncAt ?? '');
  const isHard = request.refetchCharts === true;
  const found = isHard || context.rendersLocally ? undefined : await find(context, dest, name, wanted.known);
  if (found && !isOutdated(found) && !lacksPlugin(request, found)) return named(found);
  const made = await makeOnce(context, wanted);
  if (made.reproducible || context.rendersLocally) return named(made);
  const sibling = isHard ? undefined : await ifReadable(context, loadSibling<MadeRendering>(context, name));
  const earlier = isOutdated(sibling) ? undefined : sibling?.value.manifests;
  const rendering = {
    ...made,
    manifests: await asDeployed(context, dest, wanted, made, earlier),
    foreignSyncAt,
  };
  const replace = isHard || found !== undefined;
  return named(context.readOnly ? rendering : await storeRendering(context, name, rendering, { replace }));
}
