import { dirname, join } from 'node:path';
import { canonicalJson } from '../../formats/json.ts';
import type { Application } from '../../model/application.ts';
import type { ApplicationSet } from '../../model/applicationset.ts';
import { sourcesOf } from '../../model/target.ts';
import type { Expanded } from './expand-set.ts';
import type { Found } from '../files.ts';
import { type Inventory, takeInventory } from '../inventory.ts';
import { type Defined, errorIn, isError } from '../problem.ts';
import { readsOf } from '../checkout/reads.ts';
import { renderApp } from '../render-app.ts';
import { instanceOf } from '../request.ts';
import type { Survey, SurveyedApp, SurveyOptions } from './survey-types.ts';
import type { Workspace } from '../workspace.ts';
import { createParentCheck, pointsAt } from './parents.ts';
import { createRegister, type FoundApp } from './register.ts';
import { asGuess, unalteredObjects } from './standalone.ts';

/** Far above real use. Without a limit, a chart that names its child after itself would recurse forever. */
const DEPTH_LIMIT = 20;
const APP_LIMIT = 20_000;

interface Batch extends Pick<FoundApp, 'ancestors' | 'makers' | 'lacksValues'> {
  readonly inventory: Inventory;
  /** Absent for plain files. */
  readonly home?: string;
}

/** Collects the apps in a batch of objects, and recursively those that they render. */
export class Surveyor {
  readonly survey: Survey = {
    apps: [],
    sets: [],
    inventories: [],
    problems: [],
    incomplete: new Set(),
    failedSets: new Set(),
  };
  readonly #workspace: Workspace;
  readonly #options: SurveyOptions;
  readonly #isParent: ReturnType<typeof createParentCheck>;
  readonly #isNew = createRegister((problem) => this.survey.problems.push(problem));
  readonly #expansions = new Map<string, Promise<Expanded>>();
  #count = 0;

  constructor(workspace: Workspace, options: SurveyOptions) {
    this.#workspace = workspace;
    this.#options = options;
    this.#isParent = createParentCheck(workspace, options.recursive === true);
  }

  /** Goes level by level, so that neither the order of apps nor the winner among duplicates depends on timing. */
  async descend(top: Batch): Promise<void> {
    for (let level = [top]; level.length > 0;) {
      const pending: Promise<SurveyedApp>[] = [];
      for (const batch of level) pending.push(...(await this.#appsIn(batch)).map((app) => this.#render(app)));
      const apps = await Promise.all(pending);
      this.survey.apps.push(...apps);
      level = [];
      for (const app of apps.filter(({ isParent }) => isParent)) level.push(await this.#batchOf(app));
    }
  }

  /** Validates built objects, and adds them to the simulated cluster. */
  async inventoryOf(found: readonly Found[]): Promise<Inventory> {
    const inventory = await takeInventory(found, this.#workspace.namespace);
    this.#workspace.cluster.add(inventory);
    return inventory;
  }

  async #batchOf(parent: SurveyedApp): Promise<Batch> {
    const { manifests, originOf = () => parent.origin, object } = parent;
    const maker = `app ${parent.instance} ${parent.home}`;
    if (manifests === undefined) this.survey.incomplete.add(maker);
    const standIns = (): Found[] =>
      this.#workspace.files.builders
        .filter((builder) =>
          sourcesOf(object.spec).some((source) => !source.kustomize && pointsAt(source, builder)),
        )
        .flatMap((builder) => unalteredObjects(this.#workspace, builder));
    const found = manifests?.map((value) => ({ value, origin: originOf(value) })) ?? standIns();
    return {
      inventory: await this.inventoryOf(found),
      home: parent.isBuilt ? parent.home : join(parent.home, parent.instance),
      ancestors: [...parent.ancestors, parent],
      makers: [...parent.makers, maker],
    };
  }

  /** A set that is found both as a file and in its parent's output is expanded only once. */
  async #expand(set: Defined<ApplicationSet>): Promise<Expanded> {
    const { metadata, spec } = set.object;
    const key = canonicalJson([set.origin.locate(), metadata.name, metadata.namespace, spec]);
    const workspace = this.#workspace;
    const expansion =
      this.#expansions.get(key) ??
      workspace.limit(async () => (await import('./expand-set.ts')).expandSet(workspace, set));
    this.#expansions.set(key, expansion);
    return expansion;
  }

  async #appsIn({ inventory, home, ancestors, makers, lacksValues }: Batch): Promise<FoundApp[]> {
    const { survey } = this;
    survey.inventories.push(inventory);
    survey.problems.push(...inventory.problems);
    if (inventory.problems.length > 0) survey.incomplete.add(makers.at(-1) ?? '');
    const found = (app: Defined<Application>, ...set: string[]): FoundApp => ({
      ...app,
      instance: instanceOf(app.object, this.#workspace),
      home: home ?? dirname(app.origin.locate()),
      isBuilt: home !== undefined,
      lacksValues,
      ancestors,
      parents: ancestors.slice(-1),
      makers: [...makers, ...set],
    });
    const candidates = inventory.applications.map((app) => found(app));
    for (const expanded of await Promise.all(inventory.sets.map((set) => this.#expand(set)))) {
      const maker = `set ${expanded.set.object.metadata.name}`;
      candidates.push(...expanded.applications.map((app) => found(app, maker)));
      if (survey.sets.includes(expanded)) continue;
      survey.sets.push(expanded);
      survey.problems.push(...expanded.problems.map((problem) => asGuess(problem, lacksValues)));
      if (expanded.problems.some((problem) => isError(problem) || problem.need)) survey.failedSets.add(maker);
    }
    const apps = candidates.filter(this.#isNew);
    this.#count += apps.length;
    if (apps[0] === undefined || (ancestors.length <= DEPTH_LIMIT && this.#count <= APP_LIMIT)) return apps;
    survey.problems.push(
      errorIn(apps[0], `not rendered: past ${DEPTH_LIMIT} levels of apps of apps, or ${APP_LIMIT} apps`),
    );
    return [];
  }

  async #render(app: FoundApp): Promise<SurveyedApp> {
    const { shouldRender, render = renderApp } = this.#options;
    const reads = await readsOf(this.#workspace, app.object);
    const isParent = this.#isParent(app.object.spec, reads);
    const isWanted = isParent || ((await shouldRender?.(app.object)) ?? true);
    const rendered = isWanted ? await render(this.#workspace, app, reads) : { problems: [] };
    const problems = rendered.problems.map((problem) => asGuess(problem, app.lacksValues));
    // Extend the object in place, because the register and the app's children refer to it.
    return Object.assign(app, { reads, isParent }, rendered, { problems });
  }
}
