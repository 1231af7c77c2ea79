import { InputError, messageOf } from '../../messages/errors.ts';
import { fieldAt, isRecord } from '../../formats/fields.ts';
import { parseSettings } from '../../state/settings/parse.ts';
import type { Settings } from '../../model/settings.ts';
import { objectsOfChartValues } from './chart-values.ts';
import { type Found, type Input, readInputs } from '../files.ts';
import { type FileParameters, readParameters } from './parameters.ts';
import { failOnErrors } from '../problem.ts';

/** The flags that correspond to keys of Argo CD's ConfigMaps. They override the files. */
export interface SettingFlags {
  readonly trackingMethod?: string;
  readonly appLabelKey?: string;
  readonly installationId?: string;
  readonly kustomizeBuildOptions?: string;
  readonly helmValuesFileSchemes?: string;
  readonly disableTool?: readonly string[];
  readonly namespace?: string;
  readonly newGitFileGlobbing?: boolean;
  readonly argocdVersion?: string;
}

export interface Config {
  readonly settings: Settings;
  readonly parameters: FileParameters;
  /**
   * Whether argocd-cm or `--kustomize-build-options` was given, so that the build options are not just a
   * default.
   */
  readonly knowsBuildOptions: boolean;
  /** The controller's namespace. */
  readonly namespace: string;
  /** All objects in the `--config` files, including cluster and repository Secrets, projects and CRDs. */
  readonly found: readonly Found[];
}

const KEYS = {
  trackingMethod: 'application.resourceTrackingMethod',
  appLabelKey: 'application.instanceLabelKey',
  installationId: 'installationID',
  kustomizeBuildOptions: 'kustomize.buildOptions',
  helmValuesFileSchemes: 'helm.valuesFileSchemes',
} as const;

export function isSettingsMap({ value }: Found): boolean {
  return value['kind'] === 'ConfigMap' && fieldAt(value, 'metadata', 'name') === 'argocd-cm';
}

/** Validates and returns the data of one `argocd-cm`. Errors name the line of the key. */
export function settingsData({ value, origin }: Found): Record<string, string> {
  const given = value['data'] ?? {};
  if (!isRecord(given)) throw new InputError(`${origin.locate(['data'])}: argocd-cm: data must be a map`);
  const data = Object.fromEntries(
    Object.entries(given).map(([key, item]) => {
      if (typeof item === 'string' || item === null) return [key, item ?? ''];
      throw new InputError(`${origin.locate(['data', key])}: argocd-cm: ${key} must be a string (quote it)`);
    }),
  );
  try {
    parseSettings(data);
    return data;
  } catch (error) {
    const key = Object.keys(data).find((name) => messageOf(error).startsWith(`argocd-cm: ${name}:`));
    throw new InputError(`${origin.locate(['data', key ?? ''])}: ${messageOf(error)}`);
  }
}

function readConfigFile(input: Input): Found[] {
  const { found: documents, problems } = readInputs([input]);
  failOnErrors(problems);
  const found = documents.flatMap((document) => {
    const made = objectsOfChartValues(document);
    return made.length > 0 ? made : [document];
  });
  const mistyped = found.find(
    (item) => fieldAt(item.value, 'metadata', 'name') === 'argocd-cm' && !isSettingsMap(item),
  );
  if (mistyped !== undefined)
    throw new InputError(`${mistyped.origin.locate(['kind'])}: the kind of argocd-cm must be ConfigMap`);
  const isUseful = (item: Found): boolean =>
    item.value['kind'] === 'ConfigMap'
      ? isSettingsMap(item) || /^argocd-.*-cm$/.test(String(fieldAt(item.value, 'metadata', 'name')))
      : 'kind' in item.value;
  if (found.some(isUseful)) return found;
  throw new InputError(
    `${input.shown}: --config takes manifests or the values of Argo CD's Helm chart, and this has no ConfigMap named argocd-cm and no configs`,
  );
}

export function readConfig(inputs: readonly Input[], flags: SettingFlags): Config {
  const found = inputs.flatMap(readConfigFile);
  const maps = found.filter(isSettingsMap);
  const data = Object.fromEntries(maps.flatMap((map) => Object.entries(settingsData(map))));
  for (const flag of Object.keys(KEYS) as (keyof typeof KEYS)[]) {
    const value = flags[flag];
    if (value !== undefined) data[KEYS[flag]] = value;
  }
  for (const tool of flags.disableTool ?? []) data[`${tool}.enable`] = 'false';
  const own = fieldAt(maps.at(-1)?.value, 'metadata', 'namespace');
  const namespace = flags.namespace || (typeof own === 'string' && own) || 'argocd';
  const knowsBuildOptions = maps.length > 0 || flags.kustomizeBuildOptions !== undefined;
  const parameters = readParameters(found, flags);
  return {
    settings: parseSettings(data, { helm4: parameters.helm4 }),
    parameters,
    knowsBuildOptions,
    namespace,
    found,
  };
}
