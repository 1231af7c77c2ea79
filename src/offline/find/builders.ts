import { dirname, join, relative } from 'node:path';
import { InputError } from '../../messages/errors.ts';
import { traceKustomization } from '../../render/inputs/kustomize.ts';
import { InputPaths } from '../../render/inputs/paths.ts';
import { isInside } from '../../workspace/files/paths.ts';
import type { Checkout } from '../checkout/checkouts.ts';
import type { Input, Scan } from '../files.ts';
import { resolvedPath } from '../checkout/git.ts';
import { mayDefineApps, textOf } from './may-define-apps.ts';
import { type ChartValues, valuesToBuildWith } from './values-files.ts';

/** A kustomization or chart whose output includes apps, sets or projects. */
export interface Builder extends ChartValues {
  readonly tool: 'Kustomize' | 'Helm';
  readonly folder: Input;
  /** `repoURL` and `path` are as an Application's source would name the folder. */
  readonly repoURL: string;
  readonly path: string;
  /** Another kustomization or chart includes it, or it is a Kustomize component. */
  readonly isPart: boolean;
  /** The files whose apps the build leaves unchanged. They are used directly if the build cannot run here. */
  readonly unaltered: readonly string[];
}

/** A file that a kustomization includes. Its objects count only as part of that kustomization's output. */
export interface Ingredient {
  readonly kustomization: string;
  readonly isPatch: boolean;
}

export interface Builders {
  readonly builders: readonly Builder[];
  /** By real path. */
  readonly ingredients: ReadonlyMap<string, Ingredient>;
}

const MAY_ALTER =
  /Application|AppProject|argoproj\.io\/v1|^(?:replacements|name(?:Prefix|Suffix)|transformers|vars):/m;

interface Traced {
  readonly kustomizations: string[];
  readonly resources: string[];
  readonly others: string[];
  readonly remotes: string[];
}

function trace(root: string, dir: string): Traced {
  const traced: Traced = { kustomizations: [], resources: [], others: [], remotes: [] };
  const lists = { kustomization: traced.kustomizations, resource: traced.resources, other: traced.others };
  try {
    traceKustomization(new InputPaths(root), dir, {
      remote: (address) => traced.remotes.push(address),
      file: (path, role) => lists[role].push(path),
    });
  } catch (error) {
    // An invalid kustomization is reported when it is built.
    if (!(error instanceof InputError)) throw error;
  }
  return traced;
}

/** Finds the kustomizations and charts among the paths that produce apps, and the files that they include. */
export function findBuilders({ kustomizations, charts }: Scan, checkouts: readonly Checkout[]): Builders {
  const answers = new Map<string, boolean>();
  const definesApps = (file: string): boolean =>
    answers.get(file) ?? answers.set(file, mayDefineApps(file)).get(file) === true;
  const ingredients = new Map<string, Ingredient>();
  const parts = new Set<string>();
  const found: (Omit<Builder, 'isPart'> & { readonly dir: string })[] = [];

  for (const folder of [...kustomizations, ...charts]) {
    const dir = resolvedPath(folder.path);
    const checkout = checkouts.find((each) => isInside(each.dir, dir));
    if (checkout === undefined) continue;
    const place = { folder, dir, repoURL: checkout.url, path: relative(checkout.dir, dir) || '.' };
    if (charts.includes(folder)) {
      for (const [, path = ''] of textOf(join(dir, 'Chart.yaml')).matchAll(/file:\/\/([^\s"']+)/g))
        parts.add(resolvedPath(join(dir, path)));
      const paths = new InputPaths(checkout.dir);
      const isLibrary = /^type:\s*["']?library/m.test(textOf(join(dir, 'Chart.yaml')));
      const files = paths.folder(dir, { deep: true }).map((file) => relative(dir, file));
      const templates = files.filter((file) => /^(?:templates\/|charts\/|Chart\.yaml)/.test(file));
      if (!isLibrary && templates.some((file) => definesApps(join(dir, file))))
        for (const values of valuesToBuildWith(dir, files))
          found.push({ ...place, ...values, tool: 'Helm', unaltered: [] });
      continue;
    }
    const traced = trace(checkout.dir, dir);
    const [kustomization = dir, ...inner] = traced.kustomizations;
    for (const file of inner) parts.add(dirname(file));
    if (/^kind:\s*["']?Component/m.test(textOf(kustomization))) parts.add(dir);
    for (const file of traced.others) ingredients.set(file, { kustomization, isPatch: true });
    const sources = traced.resources.filter(definesApps);
    for (const file of sources) ingredients.set(file, { kustomization, isPatch: false });
    const patchesRemoteApps = traced.remotes.length > 0 && traced.others.some(definesApps);
    if (sources.length === 0 && !patchesRemoteApps) continue;
    const mayAlter = [...traced.kustomizations, ...traced.others].some((file) =>
      MAY_ALTER.test(textOf(file)),
    );
    found.push({ ...place, tool: 'Kustomize', unaltered: mayAlter ? [] : sources });
  }
  return {
    builders: found.map(({ dir, ...builder }) => ({ ...builder, isPart: parts.has(dir) })),
    ingredients,
  };
}
