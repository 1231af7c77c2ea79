import type { GitClient } from '../git/types.ts';
import type { KubeObject, ObjectMeta } from '../model/object.ts';
import type { Settings } from '../model/settings.ts';
import type { Source, SourceType } from '../model/source.ts';
import type { Caller, RepositoryAccess, RepositoryRequest, WorkspaceOptions } from '../workspace/types.ts';

export interface RenderRequest extends Caller {
  readonly app: {
    readonly name: string;
    /** From `instanceName`. */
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
  /** APIs whose kinds `apiVersions` lacks. A source that may ask for them is not rendered. */
  readonly unknownApis?: readonly string[];
  /** Downloads charts again, in case a version was published anew: what a hard refresh asks for. */
  readonly refetchCharts?: boolean;
  /** The objects that a chart's `lookup` finds. Without them it finds nothing, as in Argo CD. */
  readonly lookups?: readonly KubeObject[];
  /** For each source, whether a plugin rendered it before. No other tool then steps in, unless the source names one. */
  readonly needsPlugin?: readonly boolean[];
  /** Hears what Helm printed, which names the template of each manifest. */
  readonly onHelmOutput?: (output: string, source: Source) => void;
}

export interface Rendering {
  /** With tracking marks, and with namespaces as the source gives them. */
  readonly manifests: readonly KubeObject[];
  /** One for each source; empty for a source that is only a `ref`. */
  readonly sourceTypes: readonly (SourceType | '')[];
  /** False if rendering the same request again may give other manifests. */
  readonly reproducible: boolean;
  /** A chart may call `lookup`. */
  readonly callsLookup?: boolean;
  /** As Application conditions: `RepeatedResourceWarning`, say. */
  readonly warnings: readonly { readonly type: string; readonly message: string }[];
}

/**
 * Paths from the root of a source's repository, absent ones too: a file, `dir/*` for the files in a folder, or `dir/`
 * for all below it. Ask `isTouched` about them. Unknown for a chart, a plugin, and a source that reads its revision.
 */
export type SourceInputs = readonly string[] | 'unknown';

export interface RenderInputs {
  /** One for each source. A `ref` has the value files that others take from it. */
  readonly sources: readonly SourceInputs[];
  /** It also reads what can change without a commit: a URL, a remote base, a range of a chart's versions. */
  readonly readsElsewhere: boolean;
}

/** Names what an app reads, by content. */
export interface InputsIdentity {
  /** Where the files cannot be known, it covers those of `manifest-generate-paths`, or else the revision. */
  readonly digest: string;
  /** False if two commits with this digest may still render differently: with a plugin or a remote base, say. */
  readonly exact: boolean;
}

export interface RendererOptions extends WorkspaceOptions {
  /** A folder of `ConfigManagementPlugin` files. */
  readonly pluginDir?: string;
  /** A working tree to read in place of a repository, uncommitted edits included. A remote base gives no revision. */
  readonly localCheckout?: (repoURL: string, targetRevision?: string) => string | undefined;
  /** What is read in place of such a folder where submodules are skipped. Without it, the folder as it is. */
  readonly withoutSubmodules?: (dir: string) => string;
  /** Runs no plugin, of Argo CD's or of Kustomize's, and no program that the settings name. */
  readonly withoutPlugins?: boolean;
  /** Keeps Helm values and manifest text out of error messages. The controller sets it. */
  readonly discreet?: boolean;
}

/** Every failure is an error whose message names the cause and holds no credential. */
export interface Renderer extends GitClient {
  /** A commit, chart version or OCI digest. The answer is never older than the call; calls share requests. */
  resolveRevision(source: Source, access: RepositoryAccess, signal?: AbortSignal): Promise<string>;
  render(request: RenderRequest): Promise<Rendering>;
  /**
   * The files that `render` would read. Another commit that touches none of them renders the same. It runs no tool,
   * and opens neither a chart nor a source whose revision is empty.
   */
  inputsOf(request: RenderRequest): Promise<RenderInputs>;
  /** `metadata` is the Application's, for its `manifest-generate-paths`. It runs no tool either. */
  identifyInputs(
    request: RenderRequest,
    metadata: ObjectMeta,
  ): Promise<InputsIdentity & Pick<RenderInputs, 'sources'>>;
  /** Lends a read-only folder with a commit's files. */
  withCheckout<T>(
    request: RepositoryRequest & { readonly commit: string },
    use: (dir: string) => Promise<T>,
  ): Promise<T>;
}
