import { join } from 'node:path';
import { fieldAt, isRecord } from '../../formats/fields.ts';
import { readYaml } from '../../yaml/read.ts';
import { textOf } from './may-define-apps.ts';

/** One choice of values for building a chart that no app deploys. */
export interface ChartValues {
  /** Relative to the chart's folder. */
  readonly valueFile?: string;
  /** The templates use a value that no file sets, so an error in their output may not be real. */
  readonly lacksValues?: boolean;
}

const NO_VALUES = /^(?:templates\/|charts\/|crds\/|(?:Chart|values|requirements)\.yaml$)/;
const FOR_ENVIRONMENT = /^values[-_.][^/]+\.ya?ml$/;
/** Matches a template action that handles an unset value. */
const GUARDED = /^[-\s]*(?:\/\*|(?:if|else|with|range)\b)|\b(?:default|coalesce|toYaml|toJson)\b/;

const UNREADABLE = Symbol('unreadable');

function valuesIn(file: string): unknown {
  try {
    return readYaml(textOf(file), file);
  } catch {
    return UNREADABLE;
  }
}

/** The dotted paths of the values that the templates use without ever checking that they are set. */
function printedBy(templates: readonly string[]): string[] {
  const actions = templates
    .flatMap((text) => text.split('{{').slice(1))
    .map((rest) => rest.split('}}', 1).join());
  const pathsIn = (some: readonly string[]): string[] =>
    some.flatMap((action) =>
      Array.from(action.matchAll(/\.Values\.(\w+(?:\.\w+)*)/g), ([, path = '']) => path),
    );
  const tested = pathsIn(actions.filter((action) => GUARDED.test(action)));
  return pathsIn(actions).filter((path) => !tested.some((each) => `${path}.`.startsWith(`${each}.`)));
}

function leavesOf(value: unknown, prefix = ''): string[] {
  if (!isRecord(value)) return prefix === '' ? [] : [prefix.slice(0, -1)];
  return Object.entries(value).flatMap(([key, item]) => leavesOf(item, `${prefix}${key}.`));
}

/**
 * Chooses the values to build a chart with. Its own are used if they are complete. If they leave empty a value
 * that the templates use, or that every `values-ENV.yaml` sets, the chart is built once with each file that
 * fills those gaps. `files` are relative to `dir`.
 */
export function valuesToBuildWith(dir: string, files: readonly string[]): ChartValues[] {
  const at = (values: unknown, path: string): unknown => fieldAt(values, ...path.split('.')) ?? undefined;
  const sets = (values: unknown, path: string): boolean => (at(values, path) ?? '') !== '';
  const defaults = valuesIn(join(dir, 'values.yaml'));
  const others = files
    .filter((file) => /\.ya?ml$/.test(file) && !NO_VALUES.test(file))
    .map((file) => ({ file, values: valuesIn(join(dir, file)) }));
  const environments = others.filter(({ file }) => FOR_ENVIRONMENT.test(file));
  const setByEach = leavesOf(environments[1]?.values).filter((path) =>
    environments.every(({ values }) => sets(values, path)),
  );
  const printed = printedBy(
    files.filter((file) => file.startsWith('templates/')).map((file) => textOf(join(dir, file))),
  );
  const gaps = [...new Set([...printed, ...setByEach])].filter((path) => !sets(defaults, path));
  const lacks = (values: unknown): boolean =>
    printed.some((path) => at(defaults, path) === undefined && at(values, path) === undefined);
  const filling = others.filter(({ values }) => gaps.some((path) => sets(values, path)));
  // Unreadable values files are built too, so that Helm reports the error.
  const broken = environments.filter(({ values }) => values === UNREADABLE && gaps.length > 0);
  if (filling.length + broken.length === 0) return [{ lacksValues: lacks(undefined) }];
  const whole = filling.filter(({ values }) => !lacks(values));
  return [...(whole.length > 0 ? whole : filling), ...broken].map(({ file }) => ({
    valueFile: file,
    lacksValues: whole.length === 0,
  }));
}
