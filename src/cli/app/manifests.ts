import type { Command } from 'commander';
import { InputError } from '../../messages/errors.ts';
import type { KubeObject } from '../../model/object.ts';
import { requirePaths } from '../../offline/files.ts';
import { localize, pickApp } from '../../offline/local-app.ts';
import { formatManifests, type ManifestFormat } from '../../offline/output/manifests.ts';
import { renderApp } from '../../offline/render-app.ts';
import { type OfflineFlags, openWorkspace, sourceReader, workingView } from '../../offline/workspace.ts';
import type { LiveFlags } from '../live-application.ts';
import { addOfflineOptions, choice, FILES_GROUP, reportProblems, startOffline } from '../offline.ts';
import { setting } from '../options.ts';
import { withRevisionOptions } from '../revision-options.ts';

interface Flags extends OfflineFlags, Omit<LiveFlags, 'namespace'> {
  readonly localAppManifest?: string;
  readonly output: ManifestFormat;
}

/** The options of the files group that also apply to an app in a cluster. */
const SHARED = new Set(['--namespace', '--plugin-dir']);

async function fromFile(
  name: string,
  file: string,
  flags: Flags,
): Promise<readonly KubeObject[] | undefined> {
  if ((flags.revision ?? flags.revisions) !== undefined)
    throw new InputError('--revision is for an app in a cluster: set targetRevision in the file');
  requirePaths([file]);
  const machine = startOffline(flags);
  const view = await workingView(machine, [file]);
  const workspace = await openWorkspace(machine, view);
  const picked = await pickApp(workspace, flags.appNamespace ? `${flags.appNamespace}/${name}` : name, file);
  const { app, checkout } = localize(picked.object, flags, view.checkouts);
  const reader = checkout === undefined ? {} : sourceReader(machine, [checkout, ...view.checkouts]);
  const { manifests, problems } = await renderApp({ ...workspace, ...reader }, { ...picked, object: app });
  const own = workspace.inventory.unknownFields.filter((problem) => problem.name === app.metadata.name);
  reportProblems([...own, ...problems]);
  return manifests;
}

async function fromCluster(name: string, flags: Flags, command: Command): Promise<readonly KubeObject[]> {
  const forFiles = command.options
    .filter(({ helpGroupHeading, long = '' }) => helpGroupHeading === FILES_GROUP && !SHARED.has(long))
    .find((option) => command.getOptionValueSource(option.attributeName()) === 'cli');
  if (forFiles !== undefined) throw new InputError(`${forFiles.long} needs --local-app-manifest FILE`);
  const { liveManifests } = await import('../live-manifests.ts');
  return liveManifests(name, { ...flags, namespace: flags.namespace ?? 'argocd' });
}

async function printManifests(name: string, flags: Flags, command: Command): Promise<void> {
  const file = flags.localAppManifest;
  const manifests =
    file === undefined ? await fromCluster(name, flags, command) : await fromFile(name, file, flags);
  if (manifests === undefined) process.exitCode = 1;
  else process.stdout.write(formatManifests([{ manifests }], flags.output));
}

export function register(app: Command): void {
  const command = app
    .command('manifests')
    .description('Print what an Application deploys, from a file or from the cluster')
    .argument('<app>', 'NAME or NAMESPACE/NAME')
    .addOption(choice('-o, --output <format>', 'the format', ['yaml', 'json']))
    .option('-N, --app-namespace <name>', "the Application's namespace")
    .option('--local-app-manifest <file>', 'read the Application from this file, and use no cluster')
    .option('--local <dir>', "render this folder in place of the source's path")
    .option('--local-repo-root <dir>', "the repository's root (default: the checkout around --local)")
    .action(printManifests);
  addOfflineOptions(command)
    .optionsGroup('Reading from a cluster:')
    .addOption(setting('--kubeconfig <file>', 'the cluster that has the Application'))
    .addOption(setting('--kube-context, --context <name>', 'a context other than the current one'));
  withRevisionOptions(command);
}
