import { type Command, Option } from 'commander';
import { InputError } from '../../model/errors.ts';
import type { KubeObject } from '../../model/object.ts';
import { requirePaths } from '../../offline/files.ts';
import { type LocalFlags, localize, pickApp } from '../../offline/local-app.ts';
import { formatManifests, type ManifestFormat } from '../../offline/print.ts';
import { renderApp } from '../../offline/render-app.ts';
import { type OfflineFlags, openWorkspace, sourceReader, workingView } from '../../offline/workspace.ts';
import { addOfflineOptions, choice, repeatable, reportProblems, startOffline } from '../offline.ts';
import { setting } from '../options.ts';

interface Flags extends OfflineFlags, LocalFlags {
  readonly localAppManifest?: string;
  readonly output: ManifestFormat;
  readonly kubeconfig?: string;
  readonly revision?: readonly string[];
}

async function fromFile(
  name: string,
  file: string,
  flags: Flags,
): Promise<readonly KubeObject[] | undefined> {
  if (flags.revision !== undefined)
    throw new InputError('--revision is for an app in a cluster: set targetRevision in the file');
  requirePaths([file]);
  const machine = startOffline(flags);
  const view = await workingView(machine, [file]);
  const workspace = await openWorkspace(machine, view);
  const picked = await pickApp(workspace, name, file);
  const { app, checkout } = localize(picked.object, flags, view.checkouts);
  const reader = checkout === undefined ? {} : sourceReader(machine, [checkout, ...view.checkouts]);
  const { manifests, problems } = await renderApp({ ...workspace, ...reader }, { ...picked, object: app });
  const own = workspace.inventory.unknownFields.filter((problem) => problem.name === app.metadata.name);
  reportProblems([...own, ...problems]);
  return manifests;
}

async function fromCluster(name: string, flags: Flags, command: Command): Promise<readonly KubeObject[]> {
  const forFiles = command.options.find(
    (option) =>
      option.helpGroupHeading !== undefined &&
      option.name() !== 'namespace' &&
      command.getOptionValueSource(option.attributeName()) === 'cli',
  );
  if (forFiles !== undefined) throw new InputError(`${forFiles.long} needs --local-app-manifest FILE`);
  throw new InputError(
    `cannot read ${name} from ${flags.kubeconfig ?? 'a cluster'} yet: pass --local-app-manifest FILE`,
  );
}

async function manifests(name: string, flags: Flags, command: Command): Promise<void> {
  const file = flags.localAppManifest;
  const objects =
    file === undefined ? await fromCluster(name, flags, command) : await fromFile(name, file, flags);
  if (objects === undefined) process.exitCode = 1;
  else process.stdout.write(formatManifests([{ manifests: objects }], flags.output));
}

export function register(app: Command): void {
  const command = app
    .command('manifests')
    .description('Print what an Application deploys, from a file or from the cluster')
    .argument('<name>', 'NAME or NAMESPACE/NAME')
    .addOption(choice('-o, --output <format>', 'the format', ['yaml', 'json']))
    .addOption(setting('--kubeconfig <file>', 'the cluster that has the Application'))
    .addOption(
      repeatable(
        new Option('--revision <revision>', 'render this in place of targetRevision; once for each source'),
      ),
    )
    .optionsGroup('Rendering from files:')
    .option('--local-app-manifest <file>', 'read the Application from this file, and use no cluster')
    .option('--local <dir>', "render this folder in place of the source's path")
    .option('--local-repo-root <dir>', "the repository's root (default: the checkout around --local)")
    .action(manifests);
  addOfflineOptions(command);
}
