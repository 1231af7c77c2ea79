import { existsSync } from 'node:fs';
import { join, relative } from 'node:path';
import { InputError } from '../../messages/errors.ts';
import { isInside } from '../../workspace/files/paths.ts';
import type { Checkout } from '../checkout/checkouts.ts';
import { type Input, STDIN } from '../files.ts';
import { checkoutRoot, resolvedPath } from '../checkout/git.ts';
import { type Files, type Machine, openWorkspace, readFiles, type View } from '../workspace.ts';
import type { Change } from './apps.ts';
import type { Edits } from './reach.ts';

interface BaseView extends View {
  readonly edits: Edits;
  /** The folder into which the base commit was exported. */
  readonly exported: string;
}

async function baseCommit({ git }: Machine, root: string, ref: string): Promise<string> {
  // A pull request's checkout often has the base branch only as `origin/BRANCH`.
  const commit = (await git.commitOf(root, ref)) ?? (await git.commitOf(root, `origin/${ref}`));
  if (commit !== undefined) return git.forkPoint(root, commit);
  throw new InputError(`--base: ${root} has no revision "${ref}" (in a shallow clone, fetch it first)`);
}

/**
 * The same view at the merge base of HEAD and `ref`. Only the checkout of the first path is taken back to that
 * commit.
 */
async function baseView(machine: Machine, head: View, ref: string): Promise<BaseView> {
  if (head.inputs.some(({ path }) => path === STDIN))
    throw new InputError('diff reads files of a checkout, not stdin');
  const places = [...head.inputs.map(({ path }) => path), ...head.checkouts.map(({ dir }) => dir)];
  const root = places.map(checkoutRoot).find(Boolean);
  if (root === undefined)
    throw new InputError(`diff needs a Git checkout, and ${head.inputs[0]?.shown} is not in one`);
  const commit = await baseCommit(machine, root, ref);
  const exported = join(machine.scratch(), 'base');
  const [files] = await Promise.all([
    machine.git.changedSince(root, commit),
    machine.git.export(root, commit, exported),
  ]);

  const atBase = (path: string): string =>
    isInside(root, resolvedPath(path)) ? join(exported, relative(root, resolvedPath(path))) : path;
  const moved = ({ path, shown }: Input): Input => ({ path: atBase(path), shown });
  const exists = ({ path }: Input): boolean => existsSync(path);
  const movedCheckout = (checkout: Checkout): Checkout => {
    const dir = atBase(checkout.dir);
    // A separate clone nested in the checkout is not part of the commit.
    const isTracked = dir !== checkout.dir && (checkoutRoot(checkout.dir) === root || existsSync(dir));
    return isTracked ? { ...checkout, dir, commit } : checkout;
  };
  const missing = head.inputs.find((input) => !exists(input) && !exists(moved(input)));
  if (missing !== undefined)
    throw new InputError(`${missing.shown}: no such file or folder, here or in ${ref}`);
  return {
    edits: { root, files },
    exported,
    inputs: head.inputs.map(moved).filter(exists),
    // A `--config` file that does not exist at the base applies to both sides.
    config: head.config.map((input) => (exists(moved(input)) ? moved(input) : input)),
    checkouts: head.checkouts.map(movedCheckout),
  };
}

/**
 * Adds the other side's kustomization inputs. A file that a kustomization lists only on the other side is
 * disabled on this one, and must not be taken for a standalone app.
 */
function withIngredientsOf(own: Files, other: Files, from: string, to: string): Files {
  const ownPath = (path: string): string => join(to, relative(from, path));
  const listed = [...other.ingredients]
    .filter(([, { kustomization }]) => existsSync(ownPath(kustomization)))
    .map(([path, ingredient]) => [ownPath(path), ingredient] as const);
  return { ...own, ingredients: new Map([...listed, ...own.ingredients]) };
}

export async function openChange(machine: Machine, view: View, ref: string): Promise<Change> {
  const { edits, exported, ...before } = await baseView(machine, view, ref);
  // A path may be missing from the working tree because the change deletes it.
  const after = { ...view, inputs: view.inputs.filter(({ path }) => existsSync(path)) };
  const [old, next] = [await readFiles(before), await readFiles(after)];
  const head = await openWorkspace(machine, after, withIngredientsOf(next, old, exported, edits.root));
  const base = await openWorkspace(machine, before, withIngredientsOf(old, next, edits.root, exported));
  return { workspaces: { base, head }, edits, ref };
}
