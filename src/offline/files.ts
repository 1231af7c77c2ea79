import { type Dirent, existsSync, readdirSync, readFileSync, statSync } from 'node:fs';
import { basename, dirname, join, resolve } from 'node:path';
import { InputError } from '../messages/errors.ts';
import { didYouMean } from '../messages/nearest.ts';
import { isRecord } from '../formats/fields.ts';
import type { FieldPath } from '../yaml/expand.ts';
import { type Budget, newBudget } from '../yaml/budget.ts';
import { locatorOf } from '../yaml/locate.ts';
import { decodeText, readDocuments, SIZE_LIMIT } from '../yaml/read.ts';
import { resolvedPath } from './checkout/git.ts';
import { OUTPUT_MARK } from './output/output-dir.ts';
import { type Origin, type Problem, problemOf } from './problem.ts';

export interface Found {
  readonly value: Readonly<Record<string, unknown>>;
  readonly origin: Origin;
  /** The real path of the object's file, if the file was found in a folder and not named on the command line. */
  readonly metIn?: string;
}

/** A path to read, and its name in messages. They differ for a file of another commit. */
export interface Input {
  readonly path: string;
  readonly shown: string;
}

export const STDIN = '-';
const MANIFEST_FILE = /\.(?:ya?ml|json)$/i;
const KUSTOMIZATION = /^(?:kustomization\.ya?ml|Kustomization)$/;
/** A file found in a folder is parsed only if it matches this, and so may hold an Argo CD object. */
const OF_INTEREST = /argoproj\.io|argocd-|kind"?:\s*["']?(?:App|Secret|ConfigMap|Placement)/;
/** Syntax errors in such a file are reported only if it may define apps, projects, clusters or repositories. */
const DEFINES = /kind["']?\s*:\s*["']?(?:Application|ApplicationSet|AppProject)\b|argoproj\.io\/secret-type/;
const REASONS: Readonly<Record<string, string>> = {
  ENOENT: 'no such file or folder',
  ENOTDIR: 'no such file or folder',
  EACCES: 'permission denied',
};

export interface Scan {
  readonly found: Found[];
  readonly problems: Problem[];
  /** The error for each file that could not be read, by its real path. */
  readonly broken: Map<string, Problem>;
  /** The folders that Kustomize or Helm builds. */
  readonly kustomizations: Input[];
  readonly charts: Input[];
  /** Files that are parsed later, and only if needed. */
  readonly crdFiles: Input[];
  readonly settingsFiles: Input[];
  readonly jsonnetFiles: Input[];
}

/**
 * Reads the objects in files and folders. An unreadable file is reported as a problem, and the others are still
 * read.
 */
export function readInputs(inputs: readonly Input[]): Scan {
  const scan: Scan = {
    found: [],
    problems: [],
    broken: new Map(),
    kustomizations: [],
    charts: [],
    crdFiles: [],
    settingsFiles: [],
    jsonnetFiles: [],
  };
  const seen = new Set<string>();
  // A repository may hold far more than one app's manifests, so limit only the expansion of YAML aliases.
  const budget = { ...newBudget(), values: Infinity, characters: Infinity };

  function visit(input: Input, named: boolean): void {
    if (seen.has(resolve(input.path))) return;
    seen.add(resolve(input.path));
    try {
      if (input.path !== STDIN && statSync(input.path).isDirectory())
        for (const child of childrenOf(input, scan)) visit(child, false);
      else for (const object of readObjects(input, named, scan, budget)) scan.found.push(object);
    } catch (error) {
      const reason = REASONS[(error as NodeJS.ErrnoException).code ?? ''];
      const problem = problemOf(reason === undefined ? error : `${input.shown}: ${reason}`);
      scan.problems.push(problem);
      scan.broken.set(resolvedPath(input.path), problem);
    }
  }

  for (const input of inputs) visit(input, true);
  return scan;
}

/**
 * The entries to read in a folder. Skips files that only look like manifests: a chart's templates, and the
 * output of `tiphys render`.
 */
function childrenOf(folder: Input, scan: Scan): Input[] {
  const entries = readdirSync(folder.path, { withFileTypes: true });
  if (entries.some(({ name }) => name === OUTPUT_MARK)) return [];
  const isChart = entries.some(({ name }) => name === 'Chart.yaml');
  const skipped = new Set(['node_modules', ...(isChart ? ['templates', 'charts'] : [])]);
  if (entries.some(({ name }) => KUSTOMIZATION.test(name))) scan.kustomizations.push(folder);
  else if (isChart) scan.charts.push(folder);
  for (const { name } of entries.filter((entry) => /\.(?:j|lib)sonnet$/.test(entry.name)))
    scan.jsonnetFiles.push({ path: join(folder.path, name), shown: join(folder.shown, name) });
  const isWanted = (entry: Dirent): boolean =>
    entry.isDirectory()
      ? entry.name !== '.git'
      : MANIFEST_FILE.test(entry.name) &&
        (entry.isFile() ||
          statSync(join(folder.path, entry.name), { throwIfNoEntry: false })?.isFile() === true);
  return entries
    .filter((entry) => !skipped.has(entry.name) && isWanted(entry))
    .map(({ name }) => name)
    .toSorted()
    .map((name) => ({ path: join(folder.path, name), shown: join(folder.shown, name) }));
}

function readObjects(input: Input, named: boolean, scan: Scan, budget: Budget): Found[] {
  const { path, shown } = input;
  if (path !== STDIN && statSync(path).size > SIZE_LIMIT)
    throw new InputError(`${shown}: larger than ${SIZE_LIMIT / 2 ** 20} MiB`);
  const text = decodeText(readFileSync(path === STDIN ? 0 : path));
  if (!named && text.includes('CustomResourceDefinition')) scan.crdFiles.push(input);
  if (text.includes('kustomize.buildOptions')) scan.settingsFiles.push(input);
  if (!named && !OF_INTEREST.test(text)) return [];
  const lineOf = locatorOf(text);
  const name = path === STDIN ? 'stdin' : shown;
  try {
    const objects = readDocuments(text, name, budget).flatMap(({ value, line }) =>
      objectsIn(value, [], (field) => `${name}:${field.length === 0 ? line : lineOf(line, field)}`),
    );
    const metIn = named ? undefined : resolvedPath(path);
    return objects.map((object) => ({ ...object, metIn }));
  } catch (error) {
    if (named || DEFINES.test(text)) throw error;
    return [];
  }
}

function objectsIn(value: unknown, prefix: FieldPath, locate: (path: FieldPath) => string): Found[] {
  if (Array.isArray(value))
    return value.flatMap((item, index) => objectsIn(item, [...prefix, index], locate));
  if (!isRecord(value)) return [];
  const { kind, items } = value;
  if (typeof kind === 'string' && kind.endsWith('List') && Array.isArray(items))
    return objectsIn(items, [...prefix, 'items'], locate);
  return [{ value, origin: { locate: (path = []) => locate([...prefix, ...path]) } }];
}

/** Throws if a path from the command line does not exist. */
export function requirePaths(paths: readonly string[]): void {
  const missing = paths.find((path) => path !== STDIN && !existsSync(path));
  if (missing === undefined) return;
  const folder = dirname(missing);
  const siblings =
    statSync(folder, { throwIfNoEntry: false })?.isDirectory() === true ? readdirSync(folder) : [];
  throw new InputError(`${missing}: no such file or folder${didYouMean(basename(missing), siblings)}`);
}
