import { nearest } from '../../../messages/nearest.ts';
import { Annotation } from '../../../model/names.ts';
import { annotationList, type KubeObject } from '../../../model/object.ts';

const BOOLEAN = ['true', 'false'];

const KNOWN_OPTIONS = {
  Prune: [...BOOLEAN, 'confirm'],
  Delete: [...BOOLEAN, 'confirm'],
  Validate: BOOLEAN,
  SkipDryRunOnMissingResource: BOOLEAN,
  ApplyOutOfSyncOnly: BOOLEAN,
  PrunePropagationPolicy: ['foreground', 'background', 'orphan'],
  PruneLast: BOOLEAN,
  Replace: BOOLEAN,
  Force: BOOLEAN,
  ServerSideApply: BOOLEAN,
  ClientSideApplyMigration: BOOLEAN,
  FailOnSharedResource: BOOLEAN,
  RespectIgnoreDifferences: BOOLEAN,
  CreateNamespace: BOOLEAN,
} as const;

export type SyncOption = keyof typeof KNOWN_OPTIONS;

function valueIn(options: readonly string[], name: SyncOption): string | undefined {
  return options.find((option) => option.startsWith(`${name}=`))?.slice(name.length + 1);
}

/** An option's value: the resource's own, or else the app's. As in Argo CD, `Force` counts only on a resource. */
export function syncOption(
  name: SyncOption,
  appOptions: readonly string[],
  resource?: Pick<KubeObject, 'metadata'>,
): string | undefined {
  const own = resource && valueIn(annotationList(resource, Annotation.syncOptions), name);
  return own ?? (name === 'Force' ? undefined : valueIn(appOptions, name));
}

/** A warning for each option that is not known. A misspelt value of `Prune` or `Delete` keeps the resource. */
export function unknownOptions(options: readonly string[]): string[] {
  const valid = Object.entries(KNOWN_OPTIONS).flatMap(([name, values]) =>
    values.map((value) => `${name}=${value}`),
  );
  return options
    .filter((option) => !valid.includes(option))
    .map((option) => {
      const suggestion = nearest(option, valid);
      const effect = /^(?:Prune|Delete)=/.test(option) ? 'counts as false' : 'has no effect';
      return `sync option "${option}" is unknown and ${effect}${suggestion ? ` (did you mean "${suggestion}"?)` : ''}`;
    });
}

export function hasCompareOption(resource: Pick<KubeObject, 'metadata'>, option: string): boolean {
  return annotationList(resource, Annotation.compareOptions).includes(option);
}
