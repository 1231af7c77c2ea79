import { join } from 'node:path';
import { isRecord } from '../../formats/fields.ts';
import type { Confidential } from '../../messages/hide-values.ts';
import { confidentialIn } from '../../model/confidential.ts';
import { type Budget, newBudget } from '../../yaml/budget.ts';
import { readDocuments } from '../../yaml/read.ts';
import { readText } from '../../workspace/files/paths.ts';
import { filesUnder } from '../../workspace/files/walk.ts';
import { scalarsOf } from './redact.ts';
import { type Fields, itemsOf, textLike, valuesLike } from './kustomization.ts';
import type { Stage } from './kustomize-stage.ts';

const KUSTOMIZATION = /(?:^|\/)(?:kustomization\.ya?ml|Kustomization)$/;
/** Staged files that hold no user data: a chart's templates and documents, and our Helm wrapper script. */
const NO_DATA = /\/templates\/|\.(?:md|tpl)$|^helm$/;

function objectsIn(text: string, budget: Budget): Fields[] {
  try {
    return readDocuments(text, '', budget).flatMap(({ value }) => itemsOf(value));
  } catch {
    return [];
  }
}

function entriesOf(fields: Fields, ...lists: string[]): Fields[] {
  return lists.flatMap((list) => valuesLike(fields, list)).filter(isRecord);
}

/**
 * Every value that Kustomize was given, for redacting its errors. A file that is not a manifest may feed a Secret
 * generator, so its whole text counts as secret.
 */
export function confidentialInStage({ folder, names }: Stage): Confidential {
  const [objects, secrets]: [unknown[], string[]] = [[], []];
  const budget = newBudget();
  for (const file of filesUnder(folder, folder).filter((name) => !NO_DATA.test(name))) {
    const text = readText(folder, join(folder, file)) ?? '';
    const found = objectsIn(text, budget);
    if (KUSTOMIZATION.test(file)) {
      const [fields = {}] = found;
      const generators = entriesOf(fields, 'secretGenerator', 'configMapGenerator');
      secrets.push(...scalarsOf(generators.map((each) => valuesLike(each, 'literals'))).map(afterKey));
      objects.push(
        ...generators.map((each) => ({ metadata: { name: textLike(each, 'name') } })),
        ...entriesOf(fields, 'patches', 'patchesJson6902').flatMap((it) =>
          objectsIn(textLike(it, 'patch'), budget),
        ),
        { values: entriesOf(fields, 'helmCharts').map((chart) => valuesLike(chart, 'valuesInline')) },
      );
    } else if (found.some((object) => 'kind' in object || 'op' in object) || file.endsWith('/values.yaml')) {
      for (const object of found) objects.push(object);
    } else secrets.push(text);
  }
  const inObjects = confidentialIn(objects);
  return { ...inObjects, secrets: [...inObjects.secrets, ...secrets], names: [...inObjects.names, ...names] };
}

function afterKey(literal: string): string {
  return literal.slice(literal.indexOf('=') + 1);
}
