import { InputError } from '../../messages/errors.ts';
import { forLackOf } from '../../messages/needs.ts';
import type { RenderJob } from '../job.ts';

/** Throws with `--offline`, which cannot keep a plugin or a program named in the settings off the network. */
export function requirePlugins({ options }: RenderJob, subject: string): void {
  if (options.withoutPlugins)
    throw forLackOf(
      'plugin',
      new InputError(`${subject} is not run with --offline, unless --run-plugins asks for it`),
    );
}
