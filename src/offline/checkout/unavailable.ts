import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { isTouched } from '../../render/inputs/touched.ts';
import { realPath, statsOf } from '../../workspace/files/paths.ts';
import { filesOf, type Reads } from './reads.ts';
import { submodulesOf } from './submodules.ts';

const GIT_CRYPT = '\0GITCRYPT\0';

function isEncrypted(path: string): boolean {
  return (
    statsOf(realPath(path))?.isFile() === true &&
    readFileSync(path).toString('latin1', 0, GIT_CRYPT.length) === GIT_CRYPT
  );
}

function absentSubmodule({ source, tree, inputs }: Reads): string | undefined {
  const read = inputs === 'unknown' ? [join(source.path ?? '.', '/')] : inputs;
  return submodulesOf(tree.dir).find(({ path, isCheckedOut }) => !isCheckedOut && isTouched(read, [path]))
    ?.path;
}

/**
 * Explains a rendering failure if the app reads something that this checkout lacks: a submodule, or a file
 * locked by git-crypt.
 */
export function unavailableInput(reads: readonly Reads[]): string | undefined {
  const submodule = reads.map(absentSubmodule).find(Boolean);
  if (submodule !== undefined) return `the submodule ${submodule} is not checked out`;
  const locked = filesOf(reads).find(({ path }) => isEncrypted(path));
  return locked && `${locked.shown} is encrypted with git-crypt`;
}
