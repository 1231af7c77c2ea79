import type { GitClient } from '../git/types.ts';
import type { KubeObject, ObjectMeta } from '../model/object.ts';
import type { Settings } from '../model/settings.ts';
import type { Source, SourceType } from '../model/source.ts';
import type { Caller, RepositoryAccess, RepositoryRequest, WorkspaceOptions } from '../workspace/types.ts';

export interface RenderRequest extends Caller {
  readonly app: {
    readonly name: string;
    /** The app's name in tracking marks, from `instanceName`. */
    readonly instance: string;
    readonly project: string;
    readonly destinationNamespace: string;
  };
  readonly sources: readonly Source[];
  /** From `resolveRevision`, one for each source. */
  readonly revisions: readonly string[];
  readonly settings: Settings;
  readonly kubeVersion?: string;
  readonly apiVersions?: readonly string[];
  /** APIs that are down, so that `apiVersions` lacks their kinds. A source that may check for them is not rendered. */
  readonly unknownApis?: readonly string[];
  /** Downloads charts again, in case a version was republished. Set by a hard refresh. */
  readonly refetchCharts?: boolean;
  /** The objects that a chart's `lookup` can find. If absent, it finds nothing, as in Argo CD. */
  readonly lookups?: readonly KubeObject[];
  /**
   * For each source, whether a plugin rendered it last time. If so, no other tool is used unless the source names it.
   */
  readonly needsPlugin?: readonly boolean[];
  /** Receives Helm's raw output, whose comments name the template of each manifest. */
  readonly onHelmOutput?: (output: string, source: Source) => void;
}

export interface Rendering {
  /** The manifests have their tracking marks. Their namespaces are as written in the source, and not yet defaulted. */
  readonly manifests: readonly KubeObject[];
  /** One for each source; empty for a source that is only a `ref`. */
  readonly sourceTypes: readonly (SourceType | '')[];
  /** False if rendering the same request again may give other manifests. */
  readonly reproducible: boolean;
  /** True if a chart may call `lookup`. */
  readonly callsLookup?: boolean;
  /** Shown as Application conditions, such as `RepeatedResourceWarning`. */
  readonly warnings: readonly { readonly type: string; readonly message: string }[];
}

/**
 * The paths that a source reads, relative to its repository's root, including ones that do not exist. Each is a file,
 * `dir/*` for the files in a folder, or `dir/` for everything below it; match them with `isTouched`. The inputs are
 * unknown for a chart from a chart repository, a plugin, and a source that uses its own revision.
 */
export type SourceInputs = readonly string[] | 'unknown';

export interface RenderInputs {
  /** One for each source. A `ref` source lists the value files that other sources read from it. */
  readonly sources: readonly SourceInputs[];
  /**
   * True if the app also reads something that can change without a commit: a URL, a remote base, a chart version range.
   */
  readonly readsElsewhere: boolean;
}

/** Identifies an app's inputs by their content. */
export interface InputsIdentity {
  /** If a source's files are unknown, the digest covers its `manifest-generate-paths`, or else its revision. */
  readonly digest: string;
  /** False if two commits with this digest may still render differently, for example with a plugin or a remote base. */
  readonly exact: boolean;
}

export interface RendererOptions extends WorkspaceOptions {
  /** A folder of `ConfigManagementPlugin` files. */
  readonly pluginDir?: string;
  /** A local folder to read in place of a repository, uncommitted edits included. A remote base passes no revision. */
  readonly localCheckout?: (repoURL: string, targetRevision?: string) => string | undefined;
  /**
   * Returns a view of such a folder without its submodules, for `skipSubmodules`. If absent, the folder is used as it
   * is.
   */
  readonly withoutSubmodules?: (dir: string) => string;
  /** Runs no Argo CD plugin, no Kustomize plugin, and no program named in the settings. */
  readonly withoutPlugins?: boolean;
  /** Keeps Helm values and manifest text out of error messages. The controller sets it. */
  readonly discreet?: boolean;
}

/** Every error's message names the cause and contains no credential. */
export interface Renderer extends GitClient {
  /**
   * Resolves to a commit, chart version or OCI digest. Calls share requests, but the answer is never older than the
   * call.
   */
  resolveRevision(source: Source, access: RepositoryAccess, signal?: AbortSignal): Promise<string>;
  render(request: RenderRequest): Promise<Rendering>;
  /**
   * The files that `render` would read. Another commit that touches none of them renders the same. This runs no tool,
   * and does not open a chart from a chart repository or a source whose revision is empty.
   */
  inputsOf(request: RenderRequest): Promise<RenderInputs>;
  /** A digest of the files that `render` would read. `metadata` is the Application's, for `manifest-generate-paths`. */
  identifyInputs(
    request: RenderRequest,
    metadata: ObjectMeta,
  ): Promise<InputsIdentity & Pick<RenderInputs, 'sources'>>;
  /** Calls `use` with a read-only folder of a commit's files, which is valid until `use` settles. */
  withCheckout<T>(
    request: RepositoryRequest & { readonly commit: string },
    use: (dir: string) => Promise<T>,
  ): Promise<T>;
}
