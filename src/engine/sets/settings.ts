import type { OperatorPolicy } from './rules/ownership.ts';
import type { GeneratorSources } from '../../generators/types.ts';

/** The ApplicationSet settings, from the worker's flags or inherited from Argo CD. */
export interface SetSettings
  extends
    OperatorPolicy,
    Pick<
      GeneratorSources,
      | 'scmProviders'
      | 'hiddenDirectories'
      | 'requeueAfterMs'
      | 'allowedScmProviders'
      | 'tokenRefStrictMode'
      | 'newGitFileGlobbing'
    > {
  /** Patterns of the namespaces in which sets are reconciled, in addition to the controller's own. */
  readonly namespaces: readonly string[];
  /** If false, `RollingSync` is ignored: see `effectiveSet`. */
  readonly progressiveSyncs?: boolean;
  /** Git generators skip submodules. */
  readonly skipSubmodules?: boolean;
}
