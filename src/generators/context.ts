import type { ApplicationSet } from '../model/applicationset.ts';
import { InputError, messageOf } from '../messages/errors.ts';
import type { Need } from '../messages/needs.ts';
import { type Dict, weigh } from '../template/go/values.ts';
import type { Budget } from '../template/limits.ts';
import type { Path, Templating } from '../template/templating.ts';
import type { Budget as YamlBudget } from '../yaml/budget.ts';
import type { GeneratorSources, GitRevision } from './types.ts';

/** One set of parameters, which becomes one Application. Elements share their maps, so never modify one. */
export interface Element {
  readonly params: Dict;
  /** Where the element came from, for messages. For example, `cluster prod` or `apps/web/config.json`. */
  readonly origin: string;
}

export interface Context {
  readonly set: ApplicationSet;
  readonly sources: GeneratorSources;
  readonly templating: Templating;
  /** The path of the running generator in the set's spec. */
  readonly path: Path;
  /** In the second generator of a matrix: the parameters of the first. */
  readonly inherited?: Dict;
  /** Limits the total number of parameter values in all elements. */
  readonly room: Budget;
  /** Limits the total size to which the YAML of all files and patches may expand. */
  readonly yamlBudget: YamlBudget;
  readonly revisions: GitRevision[];
  /** The delays that rate-limited services have asked for. */
  readonly waitsMs: number[];
  /** Records a problem, which marks the expansion as partial. */
  readonly report: (path: Path, message: string, need?: Need) => void;
  /**
   * Caches a read for the whole expansion. A matrix runs its second generator many times, and must see the same
   * data each time.
   */
  readonly once: <T>(key: readonly unknown[], read: () => T | Promise<T>) => Promise<T>;
}

const MOST_ELEMENTS = 20_000;

export function checkElementCount(count: number): void {
  if (count > MOST_ELEMENTS)
    throw new InputError(`more than ${MOST_ELEMENTS} elements; split the ApplicationSet`);
}

/** Turns each item into an element. An item for which `paramsOf` throws is reported and skipped. */
export function elementsOf<Item>(
  context: Context,
  items: readonly Item[],
  originOf: (item: Item, index: number) => string,
  paramsOf: (item: Item) => Dict,
): Element[] {
  checkElementCount(items.length);
  return items.flatMap((item, index) => {
    const origin = originOf(item, index);
    let params: Dict;
    try {
      params = paramsOf(item);
    } catch (error) {
      context.report(context.path, `${origin}: ${messageOf(error)}`);
      return [];
    }
    weigh(params, context.room);
    return [{ origin, params }];
  });
}

/**
 * Runs a generator whose partial result would produce wrong Applications, not just fewer. Undefined if it
 * reported any problem.
 */
export async function generateWholeOrNothing(
  context: Context,
  generate: (context: Context) => Promise<Element[]>,
): Promise<Element[] | undefined> {
  let whole = true;
  const report: Context['report'] = (path, message, need) => {
    whole = false;
    context.report(path, message, need);
  };
  const elements = await generate({ ...context, report });
  return whole ? elements : undefined;
}
