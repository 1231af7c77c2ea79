import { z } from 'zod';
import { validateRollout } from '../../engine/rollout/rules/validate.ts';
import { providerProblem } from '../../generators/services/hosting.ts';
import { pullRequestProviders, scmProviders } from '../../model/applicationset-providers.ts';
import type { ApplicationSet } from '../../model/applicationset.ts';
import { messageOf } from '../../messages/errors.ts';
import { isRecord } from '../../formats/fields.ts';
import { findFunction } from '../../template/functions/index.ts';
import { parse } from '../../template/go/parse.ts';
import type { Remark } from './support.ts';

type Path = readonly (string | number)[];

const PROVIDERS: Readonly<Record<string, object>> = {
  scmProvider: scmProviders,
  pullRequest: pullRequestProviders,
};

/** Every value with its path, apart from a list's elements, which are data. */
function* walk(value: unknown, path: Path): Generator<readonly [unknown, Path]> {
  yield [value, path];
  if (Array.isArray(value)) for (const [index, item] of value.entries()) yield* walk(item, [...path, index]);
  if (!isRecord(value)) return;
  for (const [key, item] of Object.entries(value)) if (key !== 'elements') yield* walk(item, [...path, key]);
}

function problemAt(value: unknown, path: Path, goTemplate: boolean): string | undefined {
  const providers = path.at(-3) === 'generators' ? PROVIDERS[String(path.at(-1))] : undefined;
  if (providers && isRecord(value)) return providerProblem(value, providers);
  try {
    if (goTemplate && typeof value === 'string' && value.includes('{{')) parse(value, findFunction);
    return undefined;
  } catch (error) {
    return messageOf(error);
  }
}

/** The problems of a set that show without running its generators. */
export function setRemarks(set: ApplicationSet): Remark[] {
  const fields = [...walk(set.spec, ['spec'])].flatMap(([value, path]) => {
    const problem = problemAt(value, path, set.spec.goTemplate ?? false);
    return problem === undefined ? [] : [`${z.core.toDotPath([...path])}: ${problem}`];
  });
  const rollout = validateRollout(set, []).filter(({ severity }) => severity === 'error');
  return [...fields, ...rollout.map(({ message }) => message)].map((message) => ['fail', message]);
}
