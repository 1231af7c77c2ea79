import type { Rendering } from '../../render/types.ts';

export interface MadeRendering extends Rendering {
  /**
   * The repositories of chart dependencies and remote bases. They are checked against the project at every
   * use.
   */
  readonly furtherRepositories: readonly string[];
  /** For a stored rendering: the value of `foreignSyncAt` in the app's record when the rendering was made. */
  readonly foreignSyncAt?: string;
}
