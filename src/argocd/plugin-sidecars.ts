import type { Application } from '../model/application.ts';
import type { KubeObject } from '../model/object.ts';
import { containersOf, workloadName } from './workloads.ts';

export interface Sidecar {
  readonly name: string;
  /** A sentence for the user, with the workload and the image. */
  readonly description: string;
}

/** The containers beside Argo CD's repo server that run a plugin. */
export function pluginSidecars(workloads: readonly KubeObject[]): Sidecar[] {
  return workloads.flatMap((workload) =>
    [...containersOf(workload), ...containersOf(workload, 'initContainers')]
      // Skip Argo CD's own init container, which only copies or links argocd-cmp-server.
      .filter(({ command, args }) =>
        /^(?!.*\b(?:cp|ln)\b).*argocd-cmp-server/s.test([...command, ...args].join(' ')),
      )
      .map(({ name, image }) => ({
        name,
        description: `${workloadName(workload)} has the plugin sidecar ${name} (${image}), which workers do not use`,
      })),
  );
}

export function usesPlugin({ status }: Application): boolean {
  return [status?.sourceType, ...(status?.sourceTypes ?? [])].includes('Plugin');
}

/** Argo CD clears the source type when a comparison fails, so we cannot tell whether a plugin renders such an app. */
export function hasNoSourceType({ status }: Application): boolean {
  return ![status?.sourceType, ...(status?.sourceTypes ?? [])].some(Boolean);
}
