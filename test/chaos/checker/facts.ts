// The checker imports nothing from the product. It knows what users did, and what the API servers recorded.

export interface Commit {
  readonly version: number;
  /** Of its ConfigMaps. */
  readonly names: readonly string[];
}

export interface WantedApp {
  readonly name: string;
  readonly source: string;
  readonly head: Commit;
  readonly hasHooks: boolean;
  /** Its destination is the first. */
  readonly namespaces: readonly string[];
  /** Its place in the rollout, if it has one. */
  readonly step?: number;
  readonly cluster: number;
  readonly changedCluster: boolean;
  readonly exists: boolean;
}

export interface Facts {
  /** What each source has at each commit of their one repository: by SHA, oldest first, and then by source. */
  readonly commits: ReadonlyMap<string, Readonly<Record<string, Commit>>>;
  readonly apps: readonly WantedApp[];
  /** The rollout has `tiphys.io/supersede: queue`. */
  readonly queues?: boolean;
}

export type Json = Record<string, any>;

/** What the source of the app of this name has at a revision. */
export function commitOf({ commits, apps }: Facts, app: string, revision: string) {
  return commits.get(revision)?.[apps.find(({ name }) => name === app)?.source ?? ''];
}

/** The app whose source and destination an object fits. */
export function appOf({ apps }: Facts, { metadata }: Json) {
  return apps.find(
    ({ source, namespaces }) => source === metadata.labels?.source && namespaces.includes(metadata.namespace),
  );
}

/** The app that an object's tracking annotation names. */
export function markOf({ metadata }: Json): string | undefined {
  return metadata.annotations?.['argocd.argoproj.io/tracking-id']?.split(':')[0];
}

export const isRunning = (state: Json | undefined) => ['Running', 'Terminating'].includes(state?.phase);
