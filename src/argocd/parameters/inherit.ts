import type { SetSettings } from '../../engine/sets/settings.ts';
import { commaList } from '../../formats/comma-list.ts';
import { parseDuration } from '../../formats/duration.ts';
import { InputError } from '../../messages/errors.ts';
import { didYouMean } from '../../messages/nearest.ts';
import type { InheritedSettings } from '../../model/settings.ts';
import type { Learned, Setting } from './kept.ts';
import { type Parameter, PARAMETER_IDS, type ParameterId, PARAMETERS } from './table.ts';

const POLICIES = ['create-only', 'create-update', 'create-delete', 'sync'] as const;

/** The worker options that can come from Argo CD's parameters. */
export interface Inheritable {
  readonly applicationNamespaces?: readonly string[];
  readonly pollInterval?: number;
  readonly sets?: SetSettings;
  readonly inherited?: InheritedSettings;
}

/** Undefined if it is not set. An empty flag or variable hides the key, as in Argo CD. */
export function settingOf(learned: Learned, id: ParameterId): Setting | undefined {
  const setting = learned.fromWorkloads[id] ?? learned.fromMap[id];
  return setting?.text.trim() ? { ...setting, text: setting.text.trim() } : undefined;
}

function faultOf({ type }: Parameter, text: string): string | undefined {
  if (type === 'switch' && !/^(?:true|false)$/i.test(text)) return 'must be true or false';
  if (type === 'number' && !/^\d{1,9}$/.test(text)) return 'must be a whole number';
  if (type === 'duration' && parseDuration(text) === undefined)
    return 'must be a duration such as 180s or 3m';
  return undefined;
}

function isDefault({ type }: Parameter, text: string, usual: string): boolean {
  if (type === 'duration') return parseDuration(text) === parseDuration(usual);
  return commaList(text.toLowerCase()).toSorted().join() === commaList(usual).toSorted().join();
}

/** Why a parameter cannot be read, or asks for what a worker cannot do. */
export function parameterProblem(learned: Learned, id: ParameterId): string | undefined {
  const [parameter, setting] = [PARAMETERS[id], settingOf(learned, id)];
  if (setting === undefined) return undefined;
  const { text, origin } = setting;
  const shown = JSON.stringify(text.slice(0, 80));
  const fault = faultOf(parameter, text);
  if (fault !== undefined) return `${origin}: ${shown} ${fault}`;
  if (id === 'policy' && !POLICIES.some((policy) => policy === text))
    return `${origin} ${shown} is unknown${didYouMean(text, POLICIES)}`;
  const { refusal } = parameter;
  return refusal && !isDefault(parameter, text, refusal.unless)
    ? `${origin}: ${shown} is not supported (${refusal.reason}): take it out`
    : undefined;
}

export function parameterProblems(learned: Learned): string[] {
  return PARAMETER_IDS.flatMap((id) => parameterProblem(learned, id) ?? []);
}

export function assertHonoured(learned: Learned): void {
  const problems = parameterProblems(learned);
  if (problems.length > 0) throw new InputError(problems.join('; '));
}

/** Fills in what no flag of the worker has set, so that it does what Argo CD did. */
export function inherit<Options extends Inheritable>(options: Options, learned: Learned): Options {
  const text = (id: ParameterId): string | undefined => settingOf(learned, id)?.text;
  const isOn = (id: ParameterId, usual = false): boolean =>
    (text(id)?.toLowerCase() ?? String(usual)) === 'true';
  const ms = (id: ParameterId): number | undefined => parseDuration(text(id) ?? '');
  const list = (given: readonly string[] | undefined, id: ParameterId): readonly string[] =>
    given?.length ? given : commaList(text(id) ?? '');
  const { sets } = options;
  // With the override off, Argo CD's default policy, sync, applies to every set, whatever the set asks for.
  const policy =
    POLICIES.find((known) => known === text('policy')) ?? (isOn('policyOverride', true) ? undefined : 'sync');
  const fixedPauseMs = ms('healBackoff') === 0 ? (ms('healTimeout') ?? 0) : undefined;
  const [major = 0, minor = 0] = (learned.version ?? '').split('.').map(Number);
  const inherited: InheritedSettings = {
    syncTimeoutMs: ms('syncTimeout') || undefined,
    waveDelayMs: ms('waveDelay') || undefined,
    healFirstPauseMs: fixedPauseMs ?? ms('healBackoff'),
    healPauseFactor: text('healFactor') === undefined ? undefined : Number(text('healFactor')),
    healLongestPauseMs: fixedPauseMs ?? (ms('healCap') || undefined),
    skipSubmodules: !isOn('submodules', true) || undefined,
    trackedByLabel: major === 1 || major === 2 || undefined,
    helm4: major > 3 || (major === 3 && minor >= 5) || undefined,
  };
  return {
    ...options,
    applicationNamespaces: list(options.applicationNamespaces, 'applicationNamespaces'),
    pollInterval: options.pollInterval ?? ms('resync'),
    inherited,
    sets: {
      namespaces: list(sets?.namespaces, 'setNamespaces'),
      policy: sets?.policy ?? policy,
      policyOverride:
        sets?.policyOverride ??
        (isOn('policyOverride') && !(sets?.policy && learned.fromWorkloads.policyOverride)),
      progressiveSyncs: sets?.progressiveSyncs ?? isOn('progressiveSyncs', learned.version === undefined),
      preservedAnnotations: list(sets?.preservedAnnotations, 'preservedAnnotations'),
      preservedLabels: list(sets?.preservedLabels, 'preservedLabels'),
      scmProviders: isOn('scmProviders', true),
      allowedScmProviders: list(sets?.allowedScmProviders, 'allowedScmProviders'),
      tokenRefStrictMode: sets?.tokenRefStrictMode ?? isOn('tokenRefStrictMode'),
      newGitFileGlobbing: sets?.newGitFileGlobbing ?? isOn('newGitFileGlobbing'),
      hiddenDirectories: isOn('hiddenDirectories'),
      skipSubmodules: !isOn('generatorSubmodules', true),
      requeueAfterMs: ms('requeueAfter') || undefined,
    },
  };
}
