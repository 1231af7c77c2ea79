import type { PlannedEffect } from '../../engine/preview/rules/effects.ts';
import { InputError, messageOf } from '../../messages/errors.ts';
import type { Application } from '../../model/application.ts';
import { describeKey } from '../../model/object.ts';
import { getApp, shownName } from '../../operate/apps.ts';
import { confirm } from '../../operate/terminal/confirm.ts';
import type { Installation } from '../../operate/installation.ts';
import { previewAppDeletion } from '../../operate/local/preview.ts';
import { note } from '../../operate/terminal/text.ts';
import { someOf } from '../../state/conditions.ts';
import { ownEngine, printEffects } from '../live-preview.ts';
import type { OperatingOptions } from '../operating.ts';

interface Deletion {
  readonly app: Application;
  readonly finalizers: readonly string[];
}

const lineOf = (effect: PlannedEffect): string => `${effect.verb} ${describeKey(effect)}`;

/**
 * Shows what the deletions would do, and asks for confirmation. A deletion cannot be stopped once it has begun,
 * so this returns a check to run just before each one. The check throws if the deletion would now do more than
 * was shown.
 */
export async function agreeToDeletions(
  installation: Installation,
  deletions: readonly Deletion[],
  options: OperatingOptions & { readonly yes?: boolean },
): Promise<(app: Application) => Promise<void>> {
  const preview = ({ app, finalizers }: Deletion): Promise<PlannedEffect[]> =>
    previewAppDeletion(ownEngine(options), app, finalizers).catch((error: unknown) => {
      const name = shownName(installation, app);
      const why = `cannot preview the deletion of ${name}: ${messageOf(error)}`;
      throw new InputError(`${why}; to delete it without a preview, use --yes without --preview-changes`);
    });
  const shown = new Map<Application, { deletion: Deletion; effects: PlannedEffect[] }>();
  for (const deletion of deletions) {
    const [name, effects] = [shownName(installation, deletion.app), await preview(deletion)];
    if (deletions.length > 1) note(`${name}:`);
    printEffects(name, effects);
    shown.set(deletion.app, { deletion, effects });
  }
  const count = [...shown.values()]
    .flatMap(({ effects }) => effects)
    .filter(({ verb }) => verb === 'delete').length;
  const names = deletions.map(({ app }) => shownName(installation, app));
  if (!options.yes)
    await confirm(
      `Delete ${someOf(names, 20)}, and ${count} deployed ${count === 1 ? 'resource' : 'resources'}?`,
    );

  return async (app) => {
    const { deletion, effects = [] } = shown.get(app) ?? {};
    const current = await getApp(installation, `${app.metadata.namespace}/${app.metadata.name}`);
    const listed = new Set(effects.map(lineOf));
    const now = await preview({ app: current, finalizers: deletion?.finalizers ?? [] });
    const more = now.filter((effect) => effect.verb !== 'keep' && !listed.has(lineOf(effect))).map(lineOf);
    if (more.length === 0) return;
    throw new InputError(
      `${shownName(installation, app)} was not deleted: since the preview, the deletion would also ${someOf(more)}`,
    );
  };
}
