import type { Source } from '../../model/source.ts';
import type { BuildEnvironment } from '../build-environment.ts';
import type { RenderJob } from '../job.ts';
import type { RenderRequest } from '../types.ts';

/** One source, opened and ready for its tool. */
export interface Context {
  readonly job: RenderJob;
  readonly request: RenderRequest;
  /** With its `.argocd-source` files merged in. */
  readonly source: Source;
  /** The real paths of the repository and of the source's folder in it. Both are read-only. */
  readonly root: string;
  readonly dir: string;
  readonly env: BuildEnvironment;
  /** The root of the source with this `ref`; undefined if there is no such source. */
  readonly openRef: (name: string) => Promise<string> | undefined;
  readonly warn: (type: string, message: string) => void;
}

export const KUSTOMIZATION_NAMES = ['kustomization.yaml', 'kustomization.yml', 'Kustomization'];
