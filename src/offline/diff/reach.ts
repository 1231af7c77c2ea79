import { join, relative } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { generatePaths, touchesPaths } from '../../render/inputs/generate-paths.ts';
import { canonicalJson, fromJson, toJson } from '../../formats/json.ts';
import type { Application } from '../../model/application.ts';
import type { ApplicationSet } from '../../model/applicationset.ts';
import type { Source } from '../../model/source.ts';
import { sourcesOf } from '../../model/target.ts';
import { isTouched } from '../../render/inputs/touched.ts';
import { type Reads, readsOf } from '../checkout/reads.ts';
import { serverOf } from '../render-app.ts';
import type { Workspace } from '../workspace.ts';

export interface Sides<T> {
  readonly base: T;
  readonly head: T;
}

/** The files in which a working tree differs from the base. */
export interface Edits {
  readonly root: string;
  readonly files: readonly string[];
}

/**
 * Decides, without rendering, which apps a change can affect. When in doubt, it assumes that an app is affected.
 */
export interface Reach {
  /** A key of everything other than files that determines what an app deploys. */
  renderKeyOf(app: Application, side: keyof Sides<unknown>): string;
  /**
   * Whether the edits affect the files in `reads`. Either side's will do: if none of them changed, both sides
   * read the same files.
   */
  touches(app: Application, reads: readonly Reads[]): boolean;
  /** For a set whose apps could not be generated: whether the edits affect the sources in its template. */
  touchesTemplate(set: ApplicationSet): Promise<boolean>;
  /** Whether files under a source's path were edited, even if the source is not read from the working tree. */
  readonly hasEditsAt: (source: Source) => boolean;
}

export function createReach(workspaces: Sides<Workspace>, edits: Edits): Reach {
  const { base, head } = workspaces;
  const settingsOf = (side: Workspace): unknown => [
    side.settings,
    side.namespace,
    side.parameters.skipSubmodules,
  ];
  const hasSameSettings = isDeepStrictEqual(settingsOf(base), settingsOf(head));
  const editsIn = (dir: string): string[] =>
    edits.files
      .map((file) => relative(dir, join(edits.root, file)))
      .filter((file) => !file.startsWith('../'));

  const touches: Reach['touches'] = (app, reads) =>
    !hasSameSettings ||
    reads.some(({ source, tree, inputs }) => {
      const files = editsIn(tree.shownAs);
      // An empty path means that the tree is a submodule, and has changed as a whole.
      if (files.includes('')) return true;
      if (inputs !== 'unknown') return isTouched(inputs, files);
      return edits.files.length > 0 && touchesPaths(generatePaths(app, source), files);
    });

  const hasEditsAt: Reach['hasEditsAt'] = (source) => {
    const start = join('.', source.path?.split('*')[0] ?? '').replace(/^\.$/, '');
    const files = editsIn(head.checkoutOf(source)?.history ?? edits.root);
    return !source.chart && source.path !== undefined && files.some((file) => file.startsWith(start));
  };

  return {
    touches,
    hasEditsAt,
    renderKeyOf: (app, side) =>
      canonicalJson([
        app.metadata.name,
        app.metadata.namespace,
        sourcesOf(app.spec),
        app.spec.destination.namespace,
        app.spec.project,
        serverOf(app, workspaces[side]),
      ]),
    async touchesTemplate({ apiVersion, metadata, spec: { template } }) {
      const spec = fromJson(
        toJson(template.spec).replaceAll(/\{\{(?:[^"\\]|\\.)*?\}\}/g, '*'),
      ) as Application['spec'];
      const app = { apiVersion, kind: 'Application', metadata, spec };
      const isOpen = (source: Source): boolean =>
        source.repoURL.includes('*') ||
        (head.checkoutOf(source) !== undefined && source.path?.includes('*') === true);
      const pinned = sourcesOf(spec).map((source) =>
        source.targetRevision?.includes('*') ? { ...source, targetRevision: 'HEAD' } : source,
      );
      const reads = await readsOf(head, { ...app, spec: { ...spec, sources: pinned } });
      return sourcesOf(spec).filter(isOpen).some(hasEditsAt) || touches(app, reads);
    },
  };
}
