import type { IgnoreRule } from '../model/application.ts';
import type { KubeObject } from '../model/object.ts';
import type { Settings } from '../model/settings.ts';
import type { KubeClient } from '../kube/types.ts';

/** How one resource is applied, after the app's and the resource's sync options are merged. */
export interface ApplyOptions {
  readonly serverSide: boolean;
  /** A field manager whose client-side fields a server-side apply takes over, in addition to our own. */
  readonly migrateFrom?: string;
  readonly replace: boolean;
  /** Recreate the object if the change is rejected. With `replace`, always recreate it. */
  readonly force: boolean;
  readonly validate: boolean;
  /** `RespectIgnoreDifferences=true`: ignored fields keep their live values. */
  readonly respectIgnored: boolean;
}

export interface ApplyRequest {
  readonly client: KubeClient;
  /** The client for the create that follows a delete, which a lapsed permit must not stop. Defaults to `client`. */
  readonly finishingClient?: KubeClient;
  /** Called before an object is deleted to be recreated. If it returns a reason, the apply throws `RecreateHeld`. */
  readonly objectionToRecreate?: (live: KubeObject) => Promise<string | undefined>;
  /** The manifest. It has a namespace if, and only if, its kind is namespaced. */
  readonly wanted: KubeObject;
  /**
   * The live object at `wanted`'s API version. It may be stale: that causes a conflict and a re-read, not a bad
   * write.
   */
  readonly live: KubeObject | undefined;
  readonly options: ApplyOptions;
  /** The app's own rules. Those in `settings` apply too. */
  readonly ignoreDifferences: readonly IgnoreRule[];
  readonly settings: Settings;
  /** The other objects of the same sync. */
  readonly alongside?: () => readonly KubeObject[];
  /** Returns this manifest as it was at the app's last sync, if that is known. */
  readonly lastSynced?: () => Promise<KubeObject | undefined>;
}

export interface Comparison {
  readonly synced: boolean;
  /** Paths that an apply would change. Never values. */
  readonly changedPaths: readonly string[];
  /** Fields that the API server drops, or its reason for refusing the dry run. */
  readonly warnings: readonly string[];
}

export interface Applied {
  readonly action: 'created' | 'configured' | 'unchanged' | 'replaced';
  readonly object: KubeObject;
  readonly warnings: readonly string[];
}

/** Compares and applies resources. Its errors and warnings never contain a Secret's values or a manifest's body. */
export interface Applier {
  /** Would an apply change the live object, outside ignored fields? */
  compare(request: ApplyRequest & { readonly live: KubeObject }): Promise<Comparison>;
  /** Fails as `apply` would, but changes nothing. It reuses a dry run that `compare` has just made. */
  dryRun(request: ApplyRequest): Promise<Applied>;
  apply(request: ApplyRequest): Promise<Applied>;
  /** The live object before and after an apply, both without ignored fields and server-set metadata. */
  preview(
    request: ApplyRequest,
  ): Promise<{ readonly before: KubeObject | undefined; readonly after: KubeObject }>;
}
