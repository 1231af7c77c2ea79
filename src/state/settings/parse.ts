import { z } from 'zod';
import { commaList } from '../../formats/comma-list.ts';
import { parseDuration } from '../../formats/duration.ts';
import { Label } from '../../model/names.ts';
import { parseCustomizations } from './customizations.ts';
import { flag, open } from '../../model/schema.ts';
import { badSetting, choiceSetting, yamlSetting } from './values.ts';
import type { InheritedSettings, KindFilter, Settings } from '../../model/settings.ts';

type Data = Readonly<Record<string, string>>;

/** The kinds that Argo CD never manages, whatever `resource.exclusions` says. */
const ALWAYS_EXCLUDED: readonly KindFilter[] = [
  { apiGroups: ['events.k8s.io', 'metrics.k8s.io'], kinds: [], clusters: [] },
  { apiGroups: [''], kinds: ['Event'], clusters: [] },
  { apiGroups: ['coordination.k8s.io'], kinds: ['Lease'], clusters: [] },
];

const NO_HYDRATOR = 'the source hydrator is not supported';
const IN_SECRETS = 'repositories are read from Secrets only, as in Argo CD 3';
const UNSUPPORTED: Data = {
  'timeout.hard.reconciliation': 'renderings are cached by content and do not expire; ask for a hard refresh',
  'sourceHydrator.commitMessageTemplate': NO_HYDRATOR,
  'commit.author.name': NO_HYDRATOR,
  'commit.author.email': NO_HYDRATOR,
  configManagementPlugins: 'plugins are read from ConfigManagementPlugin files in the plugin folder',
  'webhook.maxPayloadSizeMB': 'a webhook body may have up to 25 MiB',
  repositories: IN_SECRETS,
  'repository.credentials': IN_SECRETS,
  'helm.repositories': IN_SECRETS,
};

const patterns = z.array(z.string()).default([]);
// Strict, because a misspelt list would count as empty, and an empty list matches everything.
const filtersSchema = z.array(z.strictObject({ apiGroups: patterns, kinds: patterns, clusters: patterns }));
const compareOptionsSchema = open({
  ignoreAggregatedRoles: flag,
  ignoreResourceStatusField: z.literal(['', 'all', 'crd', 'none', 'off', 'false', false]).optional(),
});
const globalProjectsSchema = z.array(
  z.object({ projectName: z.string(), labelSelector: z.unknown().default({}) }),
);

/** Parses the `data` of `argocd-cm`. Keys for Argo CD's UI, SSO and API server are ignored. */
export function parseSettings(data: Data, inherited: InheritedSettings = {}): Settings {
  const yaml = <T>(key: string, schema: z.ZodType<T>): T | undefined => yamlSetting(key, data[key], schema);
  const isOn = (key: string, fallback: boolean): boolean =>
    (choiceSetting(key, data[key], ['true', 'false']) ?? String(fallback)) === 'true';
  const list = (key: string, fallback = ''): string[] => commaList(data[key] ?? fallback);
  const customizations = parseCustomizations(data);
  const compare = yaml('resource.compareoptions', compareOptionsSchema);
  const statusField = compare?.ignoreResourceStatusField ?? '';
  return {
    inherited,
    eventLabels: {
      include: list('resource.includeEventLabelKeys'),
      exclude: list('resource.excludeEventLabelKeys'),
    },
    tracking: parseTracking(data, inherited),
    inClusterEnabled: isOn('cluster.inClusterEnabled', true),
    impersonationEnabled: isOn('application.sync.impersonation.enabled', false),
    impersonationEnforced: isOn('application.sync.impersonation.enforced', true),
    enabledTools: {
      helm: isOn('helm.enable', true),
      kustomize: isOn('kustomize.enable', true),
      jsonnet: isOn('jsonnet.enable', true),
    },
    helmValueFileSchemes: list('helm.valuesFileSchemes', 'https,http'),
    kustomizeBuildOptions: data['kustomize.buildOptions'] ?? '',
    kustomizeVersions: parseKustomizeVersions(data),
    exclusions: [...ALWAYS_EXCLUDED, ...(yaml('resource.exclusions', filtersSchema) ?? [])],
    inclusions: yaml('resource.inclusions', filtersSchema) ?? [],
    ignoreDifferences: customizations.ignoreDifferences,
    knownTypeFields: customizations.knownTypeFields,
    ignoreAggregatedRoles: compare?.ignoreAggregatedRoles ?? false,
    ignoreResourceStatusField:
      statusField === '' || statusField === 'all' ? 'all' : statusField === 'crd' ? 'crd' : 'none',
    healthScripts: customizations.healthScripts,
    sensitiveAnnotations: list('resource.sensitive.mask.annotations'),
    shownLabels: { resources: list('resource.customLabels'), hosts: list('application.allowedNodeLabels') },
    globalProjects: yaml('globalProjects', globalProjectsSchema) ?? [],
    pollIntervalMs: parsePollInterval(data),
    unsupported: Object.entries(UNSUPPORTED)
      .filter(([key]) => !['', '0', '0s'].includes(data[key]?.trim() ?? ''))
      .map(([key, reason]) => ({ key, reason })),
  };
}

export const defaultSettings: Settings = parseSettings({});

function parseTracking(data: Data, { trackedByLabel }: InheritedSettings): Settings['tracking'] {
  const key = 'application.resourceTrackingMethod';
  return {
    method: choiceSetting(key, data[key], ['annotation', 'annotation+label', 'label']) ?? 'annotation',
    labelKey: data['application.instanceLabelKey']?.trim() || Label.instance,
    installationId: data['installationID'] ?? '',
    ...(trackedByLabel && !data[key]?.trim() && { formerlyByLabel: true }),
  };
}

function parseKustomizeVersions(data: Data): Settings['kustomizeVersions'] {
  const versions = new Map<string, { path: string; buildOptions: string }>();
  for (const [key, path] of Object.entries(data)) {
    const version = /^kustomize\.(?:path|version)\.(.+)$/.exec(key)?.[1];
    if (version === undefined) continue;
    if (versions.has(version)) throw badSetting(key, `version ${version} is given twice`);
    versions.set(version, {
      path: path.trim(),
      buildOptions: data[`kustomize.buildOptions.${version}`] ?? '',
    });
  }
  return Object.fromEntries(versions);
}

function parsePollInterval(data: Data): number | undefined {
  const key = 'timeout.reconciliation';
  if (!data[key]?.trim()) return undefined;
  const interval = parseDuration(data[key]);
  if (interval === undefined) throw badSetting(key, 'must be a duration such as 180s or 3m');
  return interval;
}
