import { join } from 'node:path';
import { InputError } from '../../messages/errors.ts';
import { forLackOf } from '../../messages/needs.ts';
import { didYouMean } from '../../messages/nearest.ts';
import { hideValues } from '../../messages/hide-values.ts';
import type { KubeObject } from '../../model/object.ts';
import type { Environment } from '../../programs/locations.ts';
import { copyTree } from '../../workspace/files/copy.ts';
import { openRepository } from '../../workspace/access/credentials.ts';
import { requirePlugins } from './require-plugins.ts';
import { gitEnvironment } from '../../git/command.ts';
import { loginFor } from '../../git/login.ts';
import { readManifests } from '../manifests.ts';
import { nameIn } from '../../workspace/files/paths.ts';
import { type ProgramResult, run } from '../../workspace/processes/run.ts';
import { expandGlob } from '../../workspace/files/walk.ts';
import type { Context } from './context.ts';
import { requireKnownApis } from './helm-capabilities.ts';
import { pluginEnvironment } from './plugin-environment.ts';
import { type Command, hasDiscovery, type Plugin, readPlugins } from './plugin-files.ts';

type Execute = (command: Command, extra?: Environment) => Promise<ProgramResult>;

/** Undefined if the source does not ask for a plugin and no plugin's `discover` rule matches it. */
export async function renderWithPlugin(context: Context): Promise<KubeObject[] | undefined> {
  const { job, source, root, dir } = context;
  const { pluginDir } = job.options;
  if (pluginDir === undefined)
    throw forLackOf('plugin', new InputError('the source needs a plugin, and no plugin folder is set'));
  const plugins = readPlugins(pluginDir);
  const name = source.plugin?.name;
  const candidates = plugins.filter((plugin) => (name ? plugin.name === name : hasDiscovery(plugin)));
  if (name && candidates.length === 0) {
    const names = plugins.map((plugin) => plugin.name);
    throw new InputError(`there is no plugin named "${name}"${didYouMean(name, names)}`);
  }
  for (const plugin of candidates) {
    const execute = executor(context, plugin);
    if (!(await discovers(context, plugin, execute))) continue;
    await requireKnownApis(context, context);
    return generate(context, plugin, execute);
  }
  if (source.plugin === undefined) return undefined;
  throw new InputError(
    `the discover rules of ${name ? `plugin ${name} do not` : 'no plugin'} match ${nameIn(root, dir)}`,
  );
}

async function discovers(
  { root, dir }: Context,
  { discover, name }: Plugin,
  execute: Execute,
): Promise<boolean> {
  const pattern = discover?.fileName || discover?.find?.glob;
  if (pattern) return expandGlob(root, join(dir, pattern)).length > 0;
  if (!discover?.find?.command?.length) return true;
  const { ok, ending, stdout } = await execute(discover.find);
  // Exit code 1 means "no match", as with `grep` and `test`. Any other failure must not fall through to another tool.
  if (!ok && ending !== 'exit code 1')
    throw new Error(`plugin ${name}: its discover command ended with ${ending}`);
  return ok && stdout.toString().trim() !== '';
}

/** Runs a plugin's commands in a private copy of the repository, which is made for the first command. */
function executor(context: Context, plugin: Plugin): Execute {
  const { job, root, dir } = context;
  let prepared: Promise<string> | undefined;
  const prepare = async (): Promise<string> => {
    const home = job.scratch();
    await copyTree(root, join(home, 'repository'), { executable: plugin.preserveFileMode === true });
    return home;
  };
  return async ({ command = [], args = [] }, extra) => {
    requirePlugins(job, `plugin ${plugin.name}`);
    const home = await (prepared ??= prepare());
    const [program = '', ...rest] = [...command, ...args];
    // A plugin may wait on the network, so it does not take a CPU slot.
    return run(program, rest, {
      cwd: join(home, 'repository', nameIn(root, dir)),
      env: { HOME: home, TMPDIR: home, ...pluginEnvironment(context), ...extra },
      signal: job.caller.signal,
      subject: `plugin ${plugin.name}`,
    });
  };
}

async function generate({ job, source }: Context, plugin: Plugin, execute: Execute): Promise<KubeObject[]> {
  requirePlugins(job, `plugin ${plugin.name}`);
  const login = plugin.provideGitCreds
    ? await loginFor(job, openRepository(source.repoURL, job.caller.access))
    : undefined;
  const step = async (name: string, command: Command): Promise<string> => {
    const outcome = await execute(command, login && { ...gitEnvironment(login.config), ...login.env });
    if (outcome.ok) return outcome.stdout.toString();
    // Plugins often handle secrets, and their output has no known format that we could redact.
    const said = job.options.discreet
      ? 'run `tiphys app manifests` to see what it printed'
      : hideValues(outcome.stderr.trim(), {
          values: login?.secrets.filter((each) => each !== undefined),
          names: [source.repoURL],
        });
    throw new InputError(`plugin ${plugin.name}: ${name} ended with ${outcome.ending}: ${said}`);
  };
  if (plugin.init?.command?.length) await step('init', plugin.init);
  return readManifests(
    await step('generate', plugin.generate),
    `the output of plugin ${plugin.name}`,
    job.budget,
  );
}
