import { readlinkSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { InputError } from '../../messages/errors.ts';
import { climbsOut, confined } from './paths.ts';

/** Throws if a symbolic link leads outside `root`, so that no tool that reads the tree can be led to other files. */
export function refuseEscapingLinks(root: string, links: readonly string[]): void {
  for (const link of links) {
    if (climbsOut(dirname(link), readlinkSync(join(root, link))))
      throw new InputError(`${link} is a symbolic link that leads outside the repository`);
    confined(root, join(root, link));
  }
}
