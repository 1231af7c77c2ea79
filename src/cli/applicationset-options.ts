import type { Command, Option } from 'commander';
import type { SetSettings } from '../engine/sets/settings.ts';
import { setting } from './options.ts';
import { onOrOff } from './values.ts';

export interface SetFlags {
  readonly applicationsetNamespaces?: readonly string[];
  readonly applicationsetPolicy?: SetSettings['policy'];
  readonly applicationsetPolicyOverride?: boolean;
  readonly applicationsetPreservedAnnotations?: readonly string[];
  readonly applicationsetPreservedLabels?: readonly string[];
  readonly allowedScmProviders?: readonly string[];
  readonly tokenRefStrictMode?: boolean;
  readonly newGitFileGlobbing?: boolean;
  readonly progressiveSyncs?: boolean;
}

export function addSetOptions(command: Command, list: (value: string) => string[]): void {
  const options: readonly Option[] = [
    setting(
      '--applicationset-namespaces <patterns>',
      'the --application-namespaces in which ApplicationSets are reconciled too',
    ).argParser(list),
    setting('--applicationset-policy <policy>', 'the applicationsSync policy of every set').choices([
      'create-only',
      'create-update',
      'create-delete',
      'sync',
    ]),
    setting('--applicationset-policy-override', 'let a set override --applicationset-policy'),
    setting(
      '--applicationset-preserved-annotations <keys>',
      'annotations that sets leave unchanged on their apps',
    ).argParser(list),
    setting(
      '--applicationset-preserved-labels <keys>',
      'labels that sets leave unchanged on their apps',
    ).argParser(list),
    setting('--allowed-scm-providers <urls>', 'the only custom API URLs that generators may call').argParser(
      list,
    ),
    setting('--token-ref-strict-mode', 'a tokenRef may name only a Secret of the type scm-creds'),
    setting('--new-git-file-globbing', 'in the file patterns of a Git generator, * does not match /'),
    setting(
      '--progressive-syncs [true|false]',
      'honour RollingSync (default: as Argo CD did, else true)',
    ).argParser(onOrOff),
  ];
  for (const option of options) command.addOption(option.helpGroup('ApplicationSets:'));
}

export function setSettingsOf(flags: SetFlags): SetSettings {
  return {
    namespaces: flags.applicationsetNamespaces ?? [],
    policy: flags.applicationsetPolicy,
    policyOverride: flags.applicationsetPolicyOverride,
    preservedAnnotations: flags.applicationsetPreservedAnnotations,
    preservedLabels: flags.applicationsetPreservedLabels,
    allowedScmProviders: flags.allowedScmProviders,
    tokenRefStrictMode: flags.tokenRefStrictMode,
    newGitFileGlobbing: flags.newGitFileGlobbing,
    progressiveSyncs: flags.progressiveSyncs,
  };
}
