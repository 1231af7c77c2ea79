import type { GroupKind, KubeObject, ResourceKey } from '../model/object.ts';

/** A kind that the API server serves, at one version. */
export interface ApiResource extends GroupKind {
  readonly version: string;
  readonly plural: string;
  readonly namespaced: boolean;
  readonly watchable: boolean;
}

/**
 * A cluster's version and APIs, for Helm's `.Capabilities`. An API is listed as long as its CRD or APIService exists.
 */
export interface Capabilities {
  readonly kubeVersion: string;
  /** `group/version` and `group/version/Kind`. */
  readonly apiVersions: readonly string[];
  /** Aggregated APIs that are down and whose kinds were never seen, so that `apiVersions` lacks those kinds. */
  readonly unknownApis: readonly string[];
  /** Changes when an API is added or removed, but not when one is temporarily down. */
  readonly apisDigest: string;
}

/** Without `version`, the server's preferred one is used. */
export interface KindRef extends GroupKind {
  readonly version?: string;
}

export type ObjectRef = ResourceKey & KindRef;

export interface ListOptions {
  /** All namespaces if absent. */
  readonly namespace?: string;
  readonly labelSelector?: string;
  readonly fieldSelector?: string;
  /** Items hold only `apiVersion`, `kind` (the real ones) and `metadata`. */
  readonly metadataOnly?: boolean;
}

export interface WriteOptions {
  readonly dryRun?: boolean;
  /** `argocd-controller` if absent. */
  readonly fieldManager?: string;
  readonly fieldValidation?: 'Ignore' | 'Warn' | 'Strict';
  /** Takes fields from other managers in a server-side apply. */
  readonly force?: boolean;
  readonly subresource?: string;
  /** Called for each `Warning` header of the response. */
  readonly onWarning?: (warning: string) => void;
}

export interface DeleteOptions {
  readonly uid?: string;
  readonly resourceVersion?: string;
  readonly propagation?: 'Foreground' | 'Background' | 'Orphan';
  readonly dryRun?: boolean;
}

export type PatchType = 'merge' | 'strategic' | 'json' | 'apply';

export interface WatchHandlers {
  /** Called for every object of a list, page by page, and then for each change. */
  readonly onObject: (object: KubeObject, origin: 'listed' | 'changed') => void;
  readonly onDelete: (object: KubeObject) => void;
  /** A list begins: the first one, or a relist after our resource version expired. */
  readonly onListStart?: () => void;
  /** The list is complete. Any object that it did not include has been deleted. */
  readonly onListEnd?: () => void;
  /** The watch has failed, and will be retried. */
  readonly onError?: (error: Error) => void;
  /** A watch stream has opened, for the first time or after an error. */
  readonly onOpen?: () => void;
}

export interface ClientScope {
  readonly signal?: AbortSignal;
  readonly impersonate?: string;
  /** The groups of the user in `impersonate`. */
  readonly impersonateGroups?: readonly string[];
  /** Awaited right before each write (except dry runs), and before each retry of it. Throw to prevent the write. */
  readonly beforeWrite?: () => void | Promise<void>;
}

/**
 * A raw-JSON client for one cluster. It throws `KubeError` for a refusal, and `UnknownKindError` for an unserved kind.
 */
export interface KubeClient {
  /** For cache keys. `connection` is shared by all scopes of one client; `user` is the impersonated one, or empty. */
  readonly identity: { readonly connection: string; readonly user: string };
  /** Undefined only if the API server says that this object does not exist. Any other 404 is an error. */
  get(ref: ObjectRef): Promise<KubeObject | undefined>;
  /** Reads all pages. It never returns a partial list. */
  list(kind: KindRef, options?: ListOptions): Promise<KubeObject[]>;
  create(object: KubeObject, options?: WriteOptions): Promise<KubeObject>;
  replace(object: KubeObject, options?: WriteOptions): Promise<KubeObject>;
  patch(ref: ObjectRef, type: PatchType, patch: unknown, options?: WriteOptions): Promise<KubeObject>;
  /** Returns false if the object was already gone. */
  delete(ref: ObjectRef, options?: DeleteOptions): Promise<boolean>;
  /** Lists and watches, retrying after every failure. Polls a kind that cannot be watched. Settles only on abort. */
  watch(kind: KindRef, options: ListOptions, handlers: WatchHandlers): Promise<void>;
  /** Undefined only if no CRD or APIService can be serving the kind. A failed or partial discovery is an error. */
  resourceOf(kind: KindRef): Promise<ApiResource | undefined>;
  /** Cached briefly. */
  capabilities(): Promise<Capabilities>;
  /**
   * False if the kind's API may be aggregated. Such an API may ignore `dryRun` and store the object, so none is sent.
   */
  takesDryRun(kind: KindRef): Promise<boolean>;
  /** Any other call, by path. */
  request(method: string, path: string, body?: unknown): Promise<unknown>;
  /** Streams the body of a GET, such as a log, until the server ends it or the scope aborts. */
  stream(path: string, onData: (chunk: Buffer) => void): Promise<void>;
  /**
   * A client that shares this one's connections and caches, and adds a signal, an impersonated user or a write guard.
   */
  scoped(scope: ClientScope): KubeClient;
  close(): Promise<void>;
}
