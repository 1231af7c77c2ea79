import type { StepContext } from '../../engine/context.ts';
import { managedResources } from '../../engine/diff/managed-resources.ts';
import { previewDeletion } from '../../engine/preview/preview-deletion.ts';
import { previewSync, type SyncPreview } from '../../engine/preview/preview-sync.ts';
import type { Limit, PlannedEffect } from '../../engine/preview/rules/effects.ts';
import type { Shown } from '../../engine/preview/rules/shown.ts';
import { entryOf } from '../../engine/refresh/rules/findings.ts';
import type { Application } from '../../model/application.ts';
import { keyOf, keyText, versionedKeyOf } from '../../model/object.ts';
import type { Operation } from '../../model/operation.ts';
import { compareResources } from '../../offline/diff/resources.ts';
import type { Limits } from './own-rights.ts';

/** Runs `use` with a read-only engine that reaches the app's destination with the user's permissions. */
export type LendEngine = <Result>(
  app: Application,
  use: (context: StepContext, limits: Limits) => Promise<Result>,
) => Promise<Result>;

export interface EffectWithDiff extends PlannedEffect {
  /** The lines of a unified diff, with Secret values masked. */
  readonly diff?: readonly string[] | undefined;
}

export interface OperationPreview extends Shown, Pick<SyncPreview, 'revisions' | 'hasExtraneous'> {
  readonly effects: readonly EffectWithDiff[];
}

function limitOf(limits: Limits): Limit {
  return (key) => limits.get(keyText(key));
}

async function withDiffs(
  context: StepContext,
  { effects, dest, manifests }: SyncPreview,
  limit: Limit,
): Promise<EffectWithDiff[]> {
  const hasDiff = (effect: PlannedEffect): boolean =>
    effect.verb !== 'keep' && effect.verb !== 'run' && limit(effect) !== 'unread';
  const versions = new Map(
    manifests.map((object) => [keyText(keyOf(object)), versionedKeyOf(object).version]),
  );
  const findings = effects.filter(hasDiff).map((effect) => ({
    resource: {
      ...entryOf({ ...effect, version: versions.get(keyText(effect)) ?? '' }),
      status: 'OutOfSync',
    },
    differs: true,
    mendable: true,
    exists: effect.verb !== 'create',
  }));
  const resources = await managedResources(context, dest, { findings, manifests });
  const changes = compareResources(
    resources.flatMap(({ normalizedLive }) => normalizedLive ?? []),
    resources.flatMap(({ predicted }) => predicted ?? []),
  );
  const diffs = new Map(changes.map((change) => [keyText(change), change.diff]));
  return effects.map((effect) =>
    hasDiff(effect) ? { ...effect, diff: diffs.get(keyText(effect)) } : effect,
  );
}

/** What a sync or a rollback would do, with a diff of each resource. */
export function previewOperation(
  lend: LendEngine,
  app: Application,
  request: Operation,
): Promise<OperationPreview> {
  return lend(app, async (context, limits) => {
    const preview = await previewSync(context, app, request, limitOf(limits));
    const { target, revisions, hasExtraneous } = preview;
    return { target, revisions, hasExtraneous, effects: await withDiffs(context, preview, limitOf(limits)) };
  });
}

/** What deleting an app with these finalizers would do. */
export function previewAppDeletion(
  lend: LendEngine,
  app: Application,
  finalizers: readonly string[],
): Promise<PlannedEffect[]> {
  return lend(app, (context, limits) => previewDeletion(context, app, finalizers, limitOf(limits)));
}
