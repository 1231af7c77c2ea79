import type { Application } from '../../model/application.ts';
import type { Expanded } from './expand-set.ts';
import type { Inventory } from '../inventory.ts';
import type { Problem } from '../problem.ts';
import type { Reads } from '../checkout/reads.ts';
import type { Rendered, renderApp } from '../render-app.ts';
import type { FoundApp } from './register.ts';

export interface SurveyedApp extends FoundApp, Rendered {
  readonly reads: readonly Reads[];
  /** The app may produce other apps, and was rendered to find them. */
  readonly isParent: boolean;
}

export interface Survey {
  readonly apps: SurveyedApp[];
  readonly sets: Expanded[];
  /** The objects that were read: those of the files, then those that each parent app rendered. */
  readonly inventories: Inventory[];
  /** Warnings, and errors that may have hidden an app. Each app also has its own `problems`. */
  readonly problems: Problem[];
  /** The parent apps and built folders whose apps are not all known, named as in `FoundApp.makers`. */
  readonly incomplete: Set<string>;
  /** The sets whose apps are not all known. Such a set would delete no app. */
  readonly failedSets: Set<string>;
}

export interface SurveyOptions {
  /** Also include the apps that parent apps render from files outside the paths. */
  readonly recursive?: boolean;
  /** Which apps to render. Parent apps are always rendered. */
  readonly shouldRender?: (app: Application) => boolean | Promise<boolean>;
  readonly render?: typeof renderApp;
}
