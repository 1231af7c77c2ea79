import type { Source } from '../../model/source.ts';
import type { BuildEnvironment } from '../build-environment.ts';
import type { RenderJob } from '../job.ts';
import type { RenderRequest } from '../types.ts';

/** One source, opened and ready for its tool. */
export interface Context {
  readonly job: RenderJob;
  readonly request: RenderRequest;
  /** The source, with its `.argocd-source` files merged in. */
  readonly source: Source;
  /** The real paths of the repository and of the source's folder in it. Both are read-only. */
  readonly root: string;
  readonly dir: string;
  readonly env: BuildEnvironment;
  /** Opens the source with this `ref` and returns its root folder. Undefined if there is no such source. */
  readonly openRef: (name: string) => Promise<string> | undefined;
  readonly warn: (type: string, message: string) => void;
}

export const KUSTOMIZATION_NAMES = ['kustomization.yaml', 'kustomization.yml', 'Kustomization'];
