import { canonicalJson } from '../../formats/json.ts';
import type { Application } from '../../model/application.ts';
import { sourcesDigest, sourcesOf } from '../../model/target.ts';
import { type Defined, errorIn, type Problem, warningIn } from '../problem.ts';

/** An app, and how it was found. */
export interface FoundApp extends Defined<Application> {
  /** The app's name, prefixed with its namespace if that is not the controller's. */
  readonly instance: string;
  /**
   * Distinguishes Argo CD installations in one repository. It is the folder of the app's file, the folder that
   * was built, or the outermost parent app.
   */
  readonly home: string;
  /** Whether Helm, Kustomize or a parent app produced it. */
  readonly isBuilt: boolean;
  /** A chart produced it with some values missing. */
  readonly lacksValues?: boolean;
  /** The parent apps through which it was found, the outermost first. */
  readonly ancestors: readonly FoundApp[];
  /** Every app that renders it, even if it was first found as a file. */
  readonly parents: FoundApp[];
  /** The apps, sets and built folders that had to be expanded to find it. */
  readonly makers: readonly string[];
}

function deploysTheSame(one: Application, other: Application): boolean {
  const essence = ({ spec }: Application): string =>
    canonicalJson([sourcesDigest(sourcesOf(spec)), spec.destination]);
  return essence(one) === essence(other);
}

/**
 * Returns a function that registers an app, and says whether it is new. Apps of the same name with different
 * `home`s belong to different installations.
 */
export function createRegister(report: (problem: Problem) => void): (app: FoundApp) => boolean {
  const known = new Map<string, FoundApp[]>();
  return (app) => {
    const { instance, ancestors } = app;
    const { name } = app.object.metadata;
    const namesakes = known.get(name) ?? [];
    const lineage = ancestors.map((each) => each.instance);
    if (lineage.slice(0, -1).includes(instance)) {
      const cycle = [...lineage.slice(lineage.indexOf(instance)), instance].join(' -> ');
      report(warningIn(app, `stopped at a cycle of apps: ${cycle}`));
      return false;
    }
    const parent = ancestors.at(-1);
    const files = app.isBuilt
      ? namesakes.filter((other) => !other.isBuilt && deploysTheSame(other.object, app.object))
      : [];
    const first =
      (parent?.instance === instance ? parent : undefined) ??
      // A file that sets no namespace is the same app in whichever namespace its parent puts it.
      files.find((other) => other.origin.locate() === app.origin.locate()) ??
      files.find((other) => other.instance === instance) ??
      namesakes.find((other) => other.instance === instance && other.home === app.home);
    if (first === undefined) known.set(name, [...namesakes, app]);
    else if (deploysTheSame(first.object, app.object)) first.parents.push(...app.parents);
    else if (first !== parent || !first.isBuilt) {
      const subject =
        parent === undefined ? 'is also defined' : `as ${parent.instance} renders it differs from the one`;
      const message = `${subject} at ${first.origin.locate()}, which takes precedence`;
      report((parent === undefined ? errorIn : warningIn)(app, message));
    }
    return first === undefined;
  };
}

/**
 * Returns a function that names an app for display: its instance name, plus its `home` if several installations
 * have an app of that name.
 */
export function labelsFor(...lists: readonly (readonly FoundApp[])[]): (app: FoundApp) => string {
  const shared = new Set<string>();
  for (const apps of lists) {
    const seen = new Set<string>();
    for (const { instance } of apps) (seen.has(instance) ? shared : seen).add(instance);
  }
  return ({ instance, home }) => (shared.has(instance) ? `${instance} (${home})` : instance);
}
