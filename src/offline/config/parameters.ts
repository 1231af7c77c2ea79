import { assertHonoured, inherit, type Inheritable } from '../../argocd/parameters/inherit.ts';
import { NOTHING_LEARNED, type Setting } from '../../argocd/parameters/kept.ts';
import { PARAMETERS, PARAMETERS_MAP } from '../../argocd/parameters/table.ts';
import { fieldAt } from '../../formats/fields.ts';
import { InputError } from '../../messages/errors.ts';
import type { Found } from '../files.ts';

const USED = ['submodules', 'generatorSubmodules', 'hiddenDirectories', 'newGitFileGlobbing'] as const;

/** The settings in `argocd-cmd-params-cm` that affect which files sources and Git generators see. */
export interface FileParameters {
  readonly skipSubmodules?: boolean;
  readonly helm4?: boolean;
  readonly generators: {
    readonly skipSubmodules?: boolean;
    readonly hiddenDirectories?: boolean;
    readonly newGitFileGlobbing?: boolean;
  };
}

/** Later ConfigMaps override earlier ones, and flags override all of them. */
export function readParameters(
  found: readonly Found[],
  {
    newGitFileGlobbing,
    argocdVersion,
  }: { readonly newGitFileGlobbing?: boolean; readonly argocdVersion?: string },
): FileParameters {
  const fromMap: Partial<Record<(typeof USED)[number], Setting>> = {};
  for (const { value, origin } of found) {
    if (value['kind'] !== 'ConfigMap' || fieldAt(value, 'metadata', 'name') !== PARAMETERS_MAP) continue;
    for (const id of USED) {
      const { key = '' } = PARAMETERS[id];
      const text = fieldAt(value, 'data', key) ?? undefined;
      if (text === undefined) continue;
      const where = `${origin.locate(['data', key])}: ${PARAMETERS_MAP}: ${key}`;
      if (typeof text !== 'string') throw new InputError(`${where} must be a string (quote it)`);
      fromMap[id] = { text, origin: where };
    }
  }
  const learned = { ...NOTHING_LEARNED, fromMap, version: argocdVersion };
  assertHonoured(learned);
  const { inherited, sets = {} } = inherit<Inheritable>(
    { sets: { namespaces: [], newGitFileGlobbing } },
    learned,
  );
  return { skipSubmodules: inherited?.skipSubmodules, helm4: inherited?.helm4, generators: sets };
}
