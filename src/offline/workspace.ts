import { mkdtempSync, realpathSync, rmSync } from 'node:fs';
import { availableParallelism, tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import pLimit, { type LimitFunction } from 'p-limit';
import type { FindProgram } from '../programs/names.ts';
import { textAt } from '../formats/fields.ts';
import { ARGO_GROUP } from '../model/names.ts';
import { createRenderer } from '../render/renderer.ts';
import type { Renderer } from '../render/types.ts';
import { type Checkout, checkoutsAround, parseMapping } from './checkout/checkouts.ts';
import { type Config, readConfig, type SettingFlags } from './config/config.ts';
import { type Found, type Input, readInputs, type Scan, STDIN } from './files.ts';
import type { Builders } from './find/builders.ts';
import { createLocalGit, type LocalGit, resolvedPath } from './checkout/git.ts';
import { type Inventory, takeInventory } from './inventory.ts';
import { failOnErrors } from './problem.ts';
import { createSimulatedCluster, type SimulatedCluster } from './simulated-cluster.ts';
import { createTreeFinder, type TreeFinder } from './checkout/trees.ts';

export interface OfflineFlags extends SettingFlags {
  readonly repo?: readonly string[];
  readonly config?: readonly string[];
  readonly ignoreRevisions?: boolean;
  readonly offline?: boolean;
  readonly runPlugins?: boolean;
  readonly pluginDir?: string;
  readonly kubeVersion?: string;
  readonly apiVersions?: readonly string[];
  readonly parallel?: number;
  /** Keeps Helm values and manifest text out of errors. */
  readonly discreet?: boolean;
}

/** The flags, tools and limits of one command, shared by all versions of the files that it reads. */
export interface Machine {
  readonly flags: OfflineFlags;
  readonly cacheDir: string;
  readonly findProgram: FindProgram;
  readonly git: LocalGit;
  readonly limit: LimitFunction;
  /** A temporary folder that is removed when the process exits. */
  readonly scratch: () => string;
}

/** Which files to read. */
export interface View {
  readonly inputs: readonly Input[];
  readonly config: readonly Input[];
  /** The first that matches a URL is used. */
  readonly checkouts: readonly Checkout[];
}

/** One version of the files, with everything that the controller would read from its cluster. */
export interface Workspace extends Machine, Omit<Config, 'found'>, Omit<TreeFinder, 'localCheckout'> {
  readonly files: Files;
  /** The real paths of the command's arguments. */
  readonly folders: readonly string[];
  readonly inventory: Inventory;
  readonly cluster: SimulatedCluster;
  readonly checkouts: readonly Checkout[];
  /** Reads a source from its local tree, once `treeOf` has found that. */
  readonly renderer: Renderer;
}

export function createMachine(flags: OfflineFlags, findProgram: FindProgram, cacheDir: string): Machine {
  let folder: string | undefined;
  const scratch = (): string => {
    if (folder !== undefined) return folder;
    const made = realpathSync(mkdtempSync(join(tmpdir(), 'tiphys-')));
    process.once('exit', () => rmSync(made, { recursive: true, force: true }));
    return (folder = made);
  };
  // One more than the number of cores keeps them busy while this process parses output or waits for a server.
  const limit = pLimit(flags.parallel ?? availableParallelism() + 1);
  return { flags, cacheDir, findProgram, git: createLocalGit(findProgram), limit, scratch };
}

/** The files as they are in the working tree. */
export async function workingView(
  machine: Machine,
  paths: readonly string[],
  baseBranch?: string,
): Promise<View> {
  const { repo = [], config = [], ignoreRevisions } = machine.flags;
  const around = await checkoutsAround([...paths.filter((path) => path !== STDIN), '.'], machine.git);
  const input = (path: string): Input => ({ path, shown: path });
  return {
    inputs: paths.map(input),
    config: config.map(input),
    checkouts: [...repo.map(parseMapping), ...around].map((checkout) => ({
      ...checkout,
      baseBranch,
      anyRevision: ignoreRevisions,
    })),
  };
}

/** Reads sources from these checkouts, and fetches the others. */
export function sourceReader(
  machine: Machine,
  checkouts: readonly Checkout[],
): Pick<Workspace, 'renderer' | 'checkouts' | Exclude<keyof TreeFinder, 'localCheckout'>> {
  const { flags, cacheDir, findProgram } = machine;
  const { localCheckout, ...trees } = createTreeFinder(checkouts, machine.git, machine.scratch);
  const { offline, pluginDir, discreet } = flags;
  const renderer = createRenderer({
    cacheDir,
    findProgram,
    offline,
    withoutPlugins: offline === true && flags.runPlugins !== true,
    discreet,
    userGitLogin: true,
    localCheckout,
    withoutSubmodules: trees.withoutSubmodules,
    pluginDir: pluginDir && resolve(pluginDir),
  });
  return { renderer, checkouts, ...trees };
}

/**
 * Whether an object should be read only from a kustomization's output. That applies to patches and Argo CD's
 * resources; other objects are read directly.
 */
function isTakenIn({ value, metIn = '' }: Found, ingredients: Builders['ingredients']): boolean {
  const ingredient = ingredients.get(metIn);
  return (
    ingredient !== undefined && (ingredient.isPatch || textAt(value, 'apiVersion').startsWith(ARGO_GROUP))
  );
}

export interface Files extends Builders {
  readonly scan: Scan;
}

export async function readFiles(view: View): Promise<Files> {
  const scan = readInputs(view.inputs);
  if (scan.kustomizations.length + scan.charts.length === 0)
    return { scan, builders: [], ingredients: new Map() };
  return { scan, ...(await import('./find/builders.ts')).findBuilders(scan, view.checkouts) };
}

export async function openWorkspace(machine: Machine, view: View, given?: Files): Promise<Workspace> {
  const { found, ...config } = readConfig(view.config, machine.flags);
  const configured = await takeInventory(found, config.namespace);
  failOnErrors(configured.problems);
  const files = given ?? (await readFiles(view));
  const raw = files.scan.found.filter((item) => !isTakenIn(item, files.ingredients));
  const inventory = await takeInventory(raw, config.namespace);
  inventory.problems.unshift(...files.scan.problems);
  const cluster = createSimulatedCluster(config.namespace, config.parameters.skipSubmodules);
  cluster.add(configured);
  cluster.add(inventory);
  const folders = view.inputs.map(({ path }) => resolvedPath(path));
  return {
    ...machine,
    ...sourceReader(machine, view.checkouts),
    ...config,
    files,
    folders,
    inventory,
    cluster,
  };
}
