import { type Command, Option } from 'commander';
import { deleterNote } from '../../engine/events/rules/of-deletion.ts';
import { finalizersAfter } from '../../engine/finalize/rules/stages.ts';
import { retryConflicts } from '../../kube/conflicts.ts';
import type { Application } from '../../model/application.ts';
import { InputError } from '../../messages/errors.ts';
import { Finalizer } from '../../model/names.ts';
import { type AppFilter, changeApp, chooseApps, refOf, shownName } from '../../operate/apps.ts';
import { waitForDeletion } from '../../operate/wait/follow.ts';
import { type Installation, whoAmI } from '../../operate/installation.ts';
import { note, print } from '../../operate/terminal/text.ts';
import { appCommand, operate, type OperatingOptions, selectorOption, timeoutOption } from '../operating.ts';

interface Options extends OperatingOptions, AppFilter {
  readonly cascade?: boolean;
  readonly propagationPolicy?: 'foreground' | 'background';
  readonly yes?: boolean;
  readonly wait?: boolean;
  readonly previewChanges?: boolean;
}

function finalizersFor(app: Application, { cascade = true, propagationPolicy }: Options): string[] {
  const { metadata } = app;
  const present = metadata.finalizers ?? [];
  const others = finalizersAfter(app, 'cascade');
  if (!cascade) return others;
  // Kubernetes rejects new finalizers on an object that is being deleted.
  if (metadata.deletionTimestamp || (!propagationPolicy && others.length < present.length)) return present;
  return [...others, propagationPolicy === 'background' ? Finalizer.background : Finalizer.resources];
}

/**
 * Sets the finalizers, then deletes exactly that resourceVersion. An ApplicationSet restores its own finalizers
 * quickly, which would otherwise undo `--cascade=false`.
 */
async function deleteApp(
  installation: Installation,
  app: Application,
  options: Options,
  actor: string | undefined,
): Promise<void> {
  await retryConflicts(async () => {
    const { metadata } = await changeApp(installation, app, (current) => ({
      metadata: {
        finalizers: finalizersFor(current, options),
        annotations: deleterNote(current, { actor }, Date.now()),
      },
    }));
    await installation.client.delete(refOf(app), {
      uid: metadata.uid,
      resourceVersion: metadata.resourceVersion,
    });
  });
}

async function deleteApps(
  installation: Installation,
  names: readonly string[],
  options: Options,
): Promise<void> {
  const keeps = options.cascade === false;
  if (keeps && options.propagationPolicy)
    throw new InputError('--propagation-policy has no effect with --cascade=false');
  const apps = await chooseApps(installation, names, options);
  const asks = options.previewChanges || (!options.yes && process.stdin.isTTY);
  const previews = asks ? await import('./delete-preview.ts') : undefined;
  const deletions = apps.map((app) => ({ app, finalizers: finalizersFor(app, options) }));
  const requireAsShown = await previews?.agreeToDeletions(installation, deletions, options);
  const actor = await whoAmI(installation);
  for (const app of apps) {
    const name = shownName(installation, app);
    await requireAsShown?.(app);
    await deleteApp(installation, app, options, actor);
    const owner = app.metadata.ownerReferences?.find(({ kind }) => kind === 'ApplicationSet');
    if (owner)
      note(
        `warning: ApplicationSet ${owner.name} will recreate ${name} for as long as it generates that app`,
      );
    if (!options.wait)
      print([`${name} is being deleted${keeps ? '; its resources stay' : ' with its resources'}`]);
  }
  if (options.wait) for (const app of apps) await waitForDeletion(installation, app);
}

export function register(parent: Command): void {
  appCommand(parent, 'delete', 'Delete apps and their resources')
    .argument('[apps...]')
    .addOption(selectorOption())
    .option('--cascade', 'delete the resources too (the default)')
    .option('--no-cascade', 'keep the resources; also written --cascade=false')
    .addOption(
      new Option('-p, --propagation-policy <policy>', 'how the resources are deleted').choices([
        'foreground',
        'background',
      ]),
    )
    .option('-y, --yes', 'do not ask for confirmation')
    .option(
      '--preview-changes',
      'show what would be deleted and kept, and ask for confirmation even without a terminal',
    )
    .option('--wait', 'wait until the apps are gone')
    .addOption(timeoutOption())
    .action((names: string[], options: Options) =>
      operate(options, (installation) => deleteApps(installation, names, options)),
    );
}
